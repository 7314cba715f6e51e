// Moves a tile in place, a stage at a time: load, shake hands, store.
#pragma once

#include <keepif/detail/cuda/sync/handshake.cuh>
#include <keepif/detail/cuda/tile/tile.cuh>

namespace keepif::detail::gpu {

// Stores stage `part`, which must be free to be stored, and then moves the strips up to `last`.
template <bool Wide, class Route>
__device__ void slide(const tile<Wide>& rows, stage part, int last, handshake& peers, int runs,
                      Route route) {
  for (;;) {
    rows.store(part, runs, route);
    if (part.last == last) return;
    part = rows.stage_from(part.last, last);
    __syncthreads();  // the stores have read the stage
    rows.load(part);
    peers.exchange(part.last);
  }
}

}  // namespace keepif::detail::gpu
