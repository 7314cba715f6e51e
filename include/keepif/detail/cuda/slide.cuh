// Moves a tile in place, a stage at a time: load, say so, wait for the tiles that are about to be
// overwritten to say the same, store.
//
// The rows that stay in the table go to a range no longer than a tile, so they cover two tiles at
// most, and tickets are ordered so that those were drawn earlier. A tile reports a stage before it
// waits to store it, so the waits cannot form a cycle.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/status.cuh>
#include <keepif/detail/cuda/tile.cuh>

namespace keepif::detail::gpu {

struct handshake {
  status_board board;
  std::uint32_t own;  // tile
  status report;      // what this tile posts, less the strips loaded
  // A pair of threads watches the tiles that hold the first and the last row to be overwritten.
  std::uint32_t watched = 0;
  int seen = max_strips;

  // `to` counts from the first row of tile 0; those tiles are known to have loaded `proven` strips.
  // A tile that overwrites two ranges has each watched by its own `pair`.
  __device__ void watch(const tile_map& tiles, std::int64_t to, int rows, int proven = 0,
                        int pair = 0) {
    if (thread_index() / 2 != pair) return;
    seen = max_strips;
    if (rows == 0) return;
    watched = tiles.tile_of(thread_index() % 2 == 0 ? to : to + rows - 1);
    if (watched != own) seen = proven;
  }

  __device__ void post(int strips) const {
    if (is_leader()) board.post(own, report.having_loaded(strips));
  }

  // Waits until the watched tiles have loaded `strips`. Every thread calls it.
  __device__ void await(int strips) {
    while (seen < strips) seen = board.loaded(watched);
    __syncthreads();  // passes the watchers' acquire on to the block
  }

  // Finishes the loads of a stage that ends at strip `last`, posts it, and waits until it may be
  // stored.
  __device__ void exchange(int last) {
    // Often the others are ahead, and this one look is hidden behind the loads.
    if (seen < last) seen = board.loaded(watched);
    await_staging();
    const bool clear = __syncthreads_and(seen >= last) != 0;
    if (is_leader()) release_fence();
    post(last);
    if (!clear) await(last);
  }
};

// Stores stage `part`, which must be free to be stored, and then moves the strips up to `last`.
template <bool Sliced, class Route>
__device__ void slide(const tile<Sliced>& rows, stage part, int last, handshake& peers, int runs,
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
