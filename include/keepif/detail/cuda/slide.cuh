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
  int posted = 0;     // strips that it has reported as loaded
  // Threads 0 and 1 watch the tiles that hold the first and the last row to be overwritten.
  std::uint32_t watched = 0;
  int seen = max_strips;

  // `to` counts from the first row of tile 0; those tiles are known to have loaded `proven` strips.
  __device__ void watch(std::int64_t to, int rows, int rows_per_tile, int proven = 0) {
    if (thread_index() >= 2 || rows == 0) return;
    const std::uint64_t row = thread_index() == 0 ? to : to + rows - 1;
    watched = static_cast<std::uint32_t>(row / static_cast<unsigned>(rows_per_tile));
    if (watched != own) seen = proven;
  }

  __device__ void post(int strips) {
    if (is_leader()) board.post(own, report.having_loaded(strips));
    posted = strips;
  }
};

// The loads of stage `part` must have been started, and the list written. Goes on to strip `last`.
template <bool Sliced, class Source, class Route>
__device__ void slide(const tile<Sliced>& rows, stage part, int last, handshake& peers,
                      Source source, int runs, Route route) {
  for (;;) {
    // Often the others are ahead, and this one look is hidden behind the loads.
    if (peers.seen < part.last) peers.seen = peers.board.loaded(peers.watched);
    rows.await_load();
    const bool clear = __syncthreads_and(peers.seen >= part.last) != 0;
    if (peers.posted < part.last) {
      if (is_leader()) release_fence();
      peers.post(part.last);
    }
    if (!clear) {
      while (peers.seen < part.last) peers.seen = peers.board.loaded(peers.watched);
      __syncthreads();  // passes the watchers' acquire on to the block
    }
    rows.store(part, source, runs, route);
    if (part.last == last) return;
    part = rows.stage_from(part.last, last);
    __syncthreads();  // the stores have read the stage
    rows.load(part, source);
  }
}

}  // namespace keepif::detail::gpu
