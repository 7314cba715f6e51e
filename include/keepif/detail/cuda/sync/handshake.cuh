// Keeps a tile from overwriting rows that their own tile has yet to read.
//
// The rows that a tile stores go to a range no longer than a tile, so they cover two tiles at most,
// and tickets are ordered so that those were drawn earlier. A tile reports a stage before it waits
// to store it, so the waits cannot form a cycle.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/sync/status.cuh>

namespace keepif::detail::gpu {

// Every thread of the block calls each function.
struct handshake {
  status_board board;
  std::uint32_t own;                // tile
  status report = board.started();  // what this tile posts, less the strips loaded
  // A pair of threads watches the tiles that hold the first and the last row to be overwritten.
  std::uint32_t watched = 0;
  int seen = max_strips;

  // `to` counts from the first row of tile 0; those tiles are known to have loaded `proven` strips.
  // A tile that overwrites two ranges has each watched by its own `pair`.
  template <class TileMap>
  __device__ void watch(const TileMap& tiles, std::int64_t to, int rows, int proven = 0,
                        int pair = 0) {
    if (thread_index() / 2 != pair) return;
    seen = max_strips;
    if (rows == 0) return;
    watched = tiles.tile_of(thread_index() % 2 == 0 ? to : to + rows - 1);
    if (watched != own) seen = proven;
  }

  __device__ void post(int strips) const {
    if (mover::is_leader()) board.post(own, report.having_loaded(strips));
  }

  // Waits until the watched tiles have loaded `strips`.
  __device__ void await(int strips) {
    while (seen < strips) seen = board.loaded(watched);
    __syncthreads();  // passes the watchers' acquire on to the block
  }

  // Finishes the loads of a stage that ends at strip `last`, posts it, and waits until it may be
  // stored.
  __device__ void exchange(int last) {
    // Often the others are ahead, and this one look is hidden behind the loads.
    if (seen < last) seen = board.loaded(watched);
    await_copies();
    const bool clear = __syncthreads_and(seen >= last) != 0;
    mover::release();
    post(last);
    if (!clear) await(last);
  }
};

}  // namespace keepif::detail::gpu
