// How a kernel that moves rows by a finished first pass starts, and draws its work.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/tile/slide.cuh>

#include "library_kernel.cuh"
#include "work_item.cuh"

namespace keepif::detail::gpu {

// The rows that a kernel cuts into tiles.
struct moving_rows {
  std::int64_t first;
  std::int64_t count;
  int longest_tile = max_tile_rows;
};

template <bool Wide>
struct move_start : membership {
  pass_summary summary;
  std::int64_t first;  // row of tile 0
  int rows_per_tile;
  std::uint32_t items;
  work_item<Wide> item;  // that the block has now

  // choose(summary) gives the moving_rows.
  template <class Choose>
  __device__ bool read(const move_args& args, Choose choose) {
    // A core block always takes part, so it can draw in the same trip that fetches the summary.
    control& state = *args.memory.state;
    const bool core = block_index() < args.core_blocks;
    const drawn_ticket drawn = core ? draw_ticket(state) : drawn_ticket{};
    const pass_summary found = state.summary;

    const moving_rows moving = choose(found);
    const std::int64_t rows = found.stopped != 0 ? 0 : moving.count;
    const int each = min(level_tile_rows(args.tiles, rows), moving.longest_tile);
    const std::uint32_t all = tiles_in(rows, each) * args.bands.count;
    if (!take_part(max(static_cast<int>(min(all, gridDim.x)), args.core_blocks))) return false;
    const drawn_ticket own = core ? drawn : draw_ticket(state);
    ticket = own.number();
    sum = 0;
    tag = own.tag();
    summary = found;
    first = moving.first;
    rows_per_tile = each;
    items = all;
    item = work_item<Wide>::at(args.bands, static_cast<std::uint32_t>(own.number()));
    return true;
  }

  [[nodiscard]] __device__ bool one_wave() const {
    return items <= static_cast<std::uint32_t>(blocks);
  }
  [[nodiscard]] __device__ std::int64_t first_row() const {
    return first + std::int64_t{item.tile} * rows_per_tile;
  }
  [[nodiscard]] __device__ tile<Wide> rows(const move_args& args) const {
    return {args.strips, args.tiles, first_row(), summary.rows.end, rows_per_tile, item.shift()};
  }
  [[nodiscard]] __device__ status_board board(const move_args& args) const {
    return {args.memory.status, tag, args.bands.count, item.band};
  }
  [[nodiscard]] __device__ handshake peers(const move_args& args) const {
    return {board(args), item.tile};
  }
};

// Calls body() for each item that the block draws, and leaves.
template <bool Wide, class Body>
__device__ void move_items(launch<mover>& own, const move_args& args, move_start<Wide>& start,
                           Body body) {
  if (own.spare()) return;
  if (start.one_wave()) own.leave_by_ticket();
  own.for_each_ticket(
      [&](unsigned long long ticket) {
        if (ticket >= start.items) return false;
        body();
        return !start.one_wave();
      },
      [&](unsigned long long ticket) {
        start.item = work_item<Wide>::at(args.bands, static_cast<std::uint32_t>(ticket));
      });
  own.leave();
}

}  // namespace keepif::detail::gpu
