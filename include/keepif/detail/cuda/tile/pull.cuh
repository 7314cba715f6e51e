// Moves few rows in place. Unlike a slide it reads no others, and so a stage holds more strips.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/tile/slide.cuh>

namespace keepif::detail::gpu {

struct pull_job {
  int first_strip;
  int rows;  // at least one, and the widest strip of them must fit in the pool
  std::int64_t to;
  int stage_offset;  // the pool's first free byte
  int pool_bytes;
};

// Moves row source(i) to row job.to + i, once the tiles that `peers` watches have loaded it. The
// strips must be whole columns.
template <class Source>
__device__ void pull(const strip_list& strips, const pull_job& job, handshake& peers,
                     Source source) {
  for (int first = job.first_strip; first < strips.count;) {
    const stage part(strips, first,
                     strips.fit(first, strips.count, job.rows, job.pool_bytes - job.stage_offset));
    const auto for_each_strip = [&](auto body) {
      may_stall();
      part.for_each_strip([&](team workers, int s) {
        const view column = view_of(strips, s);
        const int at = job.stage_offset + strips.footprint(first, s, job.rows);
        body(workers, column, in_pool(at, column.row(job.to)), strips.bytes(s));
      });
    };

    __syncthreads();  // the stage is free, and the sources are listed
    for_each_strip([&](team workers, view column, char* staged, int bytes) {
      stage_rows(workers, staged, job.rows, bytes, column.alignment(),
                 [&](int i) { return column.row(source(i)); });
    });
    commit_copies();
    peers.exchange(part.last);
    for_each_strip([&](team workers, view column, char* staged, int bytes) {
      copy_bytes_as<uint4>(workers, column.row(job.to), staged, job.rows * bytes);
    });
    first = part.last;
  }
}

}  // namespace keepif::detail::gpu
