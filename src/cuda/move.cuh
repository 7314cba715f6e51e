// How a kernel that moves rows by a finished first pass starts, and draws its tiles.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/tile/slide.cuh>

#include "library_kernel.cuh"

namespace keepif::detail::gpu {

// The rows that a kernel cuts into tiles.
struct moving_rows {
  std::int64_t first;
  std::int64_t count;
  int longest_tile = max_tile_rows;
};

struct move_start : membership {
  pass_summary summary;
  std::int64_t first;  // row of tile 0
  int rows_per_tile;
  std::uint32_t tiles;

  // choose(summary) gives the moving_rows.
  template <class Choose>
  __device__ bool read(const scratch& memory, const tiling& limits, Choose choose) {
    // A core block always takes part, so it can draw in the same trip that fetches the summary.
    control& state = *memory.state;
    const bool core = block_index() < limits.core_blocks;
    const unsigned long long drawn = core ? draw_ticket(state) : 0;
    const std::uint32_t current = next_tag(state);
    const pass_summary found = state.summary;

    const moving_rows moving = choose(found);
    const std::int64_t rows = found.stopped != 0 ? 0 : moving.count;
    if (!take_part(participants(limits, rows))) return false;
    ticket = core ? drawn : draw_ticket(state);
    sum = 0;
    tag = current;
    summary = found;
    first = moving.first;
    const int each = min(level_tile_rows(limits, rows), moving.longest_tile);
    rows_per_tile = each;
    tiles = tiles_in(rows, each);
    return true;
  }

  [[nodiscard]] __device__ bool one_wave() const {
    return tiles <= static_cast<std::uint32_t>(blocks);
  }
  [[nodiscard]] __device__ std::int64_t first_of(std::uint32_t tile) const {
    return first + std::int64_t{tile} * rows_per_tile;
  }
};

// Calls body(index) for each tile that the block draws, and leaves.
template <class Body>
__device__ void move_tiles(launch<mover>& own, const move_start& start, Body body) {
  if (own.spare()) return;
  const bool one_wave = start.one_wave();
  if (one_wave) {
    mover::release();
    own.leave_early();
  }
  own.for_each_ticket([&](unsigned long long ticket) {
    if (ticket >= start.tiles) return false;
    body(static_cast<std::uint32_t>(ticket));
    return !one_wave;
  });
  own.leave();
}

}  // namespace keepif::detail::gpu
