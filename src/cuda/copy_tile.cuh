#pragma once

#include <keepif/detail/cuda/tile.cuh>

namespace keepif::detail::gpu {

// Copies strips `range` of a tile from source(strip) to target(strip), which do not overlap.
// Going through shared memory keeps both sides coalesced, whatever their alignment.
template <class Source, class Target>
__device__ void copy_tile(const tile<true>& rows, stage range, Source source, Target target) {
  for (stage part{0, range.first}; part.last < range.last;) {
    part = rows.stage_from(part.last, range.last);
    __syncthreads();  // the last stores have read the stage and the list
    rows.load(part, source);
    if (part.first == range.first) rows.list_all_rows();
    rows.await_load();
    __syncthreads();
    rows.store(part, source, 1, [&](int s, int /*run*/) { return run{0, rows.rows, target(s)}; });
  }
}

}  // namespace keepif::detail::gpu
