// Moves few rows in place. Unlike a slide it reads no others, and so a stage holds more strips.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/tile/slide.cuh>

namespace keepif::detail::gpu {

struct pull_job {
  strip_range strips;
  int rows;  // at least one, and the widest strip of them must fit in the pool
  std::int64_t to;
  int stage_offset;  // the pool's first free byte
  int pool_bytes;
  std::int64_t shift = 0;  // as in a tile
};

// Moves row source(i) to row job.to + i, once the tiles that `peers` watches have loaded it.
template <bool Wide, class Source>
__device__ void pull(const strip_list& strips, const pull_job& job, handshake& peers,
                     Source source) {
  for (int first = job.strips.first; first < job.strips.last;) {
    const stage part(
        strips, first,
        strips.fit(first, job.strips.last, job.rows, job.pool_bytes - job.stage_offset));
    const auto for_each_strip = [&](auto body) {
      may_stall();
      part.for_each_strip([&](team workers, int s) {
        const view column = view_of(strips, s, job.shift);
        const int at = job.stage_offset + strips.footprint(first, s, job.rows);
        body(workers, column, in_pool(at, column.row(job.to)), strips.bytes(s));
      });
    };

    __syncthreads();  // the stage is free, and the sources are listed
    for_each_strip([&](team workers, view column, char* staged, int bytes) {
      stage_rows<Wide>(workers, staged, job.rows, bytes, column.alignment(),
                       [&](int i) { return column.row(source(i)); });
    });
    commit_copies();
    peers.exchange(part.last);
    for_each_strip([&](team workers, view column, char* staged, int bytes) {
      const view to = column.from(job.to);
      if (!Wide || static_cast<int>(to.pitch) == bytes) {
        copy_bytes<bytes_to::global_of_same_skew>(workers, to.data, staged, job.rows * bytes);
      } else {
        copy_rows(
            workers, job.rows, bytes, to.alignment(), [&](int row) { return staged + row * bytes; },
            [&](int row) { return to.row(row); });
      }
    });
    first = part.last;
  }
}

}  // namespace keepif::detail::gpu
