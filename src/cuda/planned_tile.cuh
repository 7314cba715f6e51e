// Tiles that move by a finished plan. They start at the word that holds the first dropped row.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/slide.cuh>

#include "kernels.hpp"
#include "plan_reader.cuh"

namespace keepif::detail::gpu {

// What a block learns when it starts. It lives in shared memory.
struct planned_start {
  plan_summary plan;
  std::int64_t first;  // row of tile 0
  std::uint64_t ticket;
  std::uint32_t tiles;
  std::uint32_t tag;
  int blocks;  // 0 if this block is spare, or an error is recorded
  int rows_per_tile;

  // One thread calls this.
  __device__ void read(const move_args& args) {
    control& state = *args.memory.state;
    const int block = static_cast<int>(blockIdx.x);
    const bool failed = has_failed(state);
    plan = state.plan;
    first = plan.first_dropped == plan.rows.end
                ? plan.rows.end
                : plan.first_dropped - (plan.first_dropped - plan.rows.begin) % 32;
    const std::int64_t rows = plan.rows.end - first;
    blocks = failed ? 0 : players(args.tiles, rows);
    if (block >= blocks) {
      blocks = 0;
      return;
    }
    ticket = draw_ticket(state);
    tag = current_tag(state);
    rows_per_tile = tile_rows(args.tiles, rows);
    tiles = static_cast<std::uint32_t>(divide_up<std::uint64_t>(rows, rows_per_tile));
  }

  [[nodiscard]] __device__ std::int64_t dropped() const { return plan.rows.end - plan.kept; }
};

// Which side of a tile is moved within the table.
enum class sliding : std::uint8_t { kept_forwards, dropped_backwards };

struct nothing_aside {};

// Moves strips `range` of one tile. The other side goes to aside(strip), a view in which its rows
// count from the first dropped row of the table. ready() runs before anything is posted or stored.
template <class Aside, class Ready>
__device__ void move_tile(const move_args& args, const planned_start& start, std::uint32_t index,
                          stage range, sliding side, Aside aside, Ready ready) {
  constexpr bool both_sides = !std::is_same_v<Aside, nothing_aside>;
  const plan_reader reader{args.memory, start.plan};
  const std::int64_t first = start.first + std::int64_t{index} * start.rows_per_tile;
  const auto rows =
      make_tile<true>(args.strips, args.tiles, first, start.plan.rows.end, start.rows_per_tile);
  const auto source = [&](int s) { return view_of(args.strips, s).from(first); };
  const stage part = rows.stage_from(range.first, range.last);
  if constexpr (both_sides) rows.load(part, source);

  const warp_share share(rows.rows);
  const unsigned word = share.load_word(reader.mask_from(first), rows.rows);
  const int probe = lane_index() == 0 ? 0 : lane_index() == 1 ? rows.rows : share.first;
  const std::int64_t found = reader.destination(first + min(probe, rows.rows));
  const std::int64_t to = __shfl_sync(all_lanes, found, 0);
  const int kept = __shfl_sync(all_lanes, static_cast<int>(found - to), 1);
  const int kept_before_warp = __shfl_sync(all_lanes, static_cast<int>(found - to), 2);

  handshake peers{{args.memory.status, start.tag}, index, status::make(start.tag, false, 0)};
  if constexpr (!both_sides) {
    if (kept == 0) return peers.post(range.last);  // it reads nothing, so it needs no fence
    rows.load(part, source);
  }
  rows.list_rows([&](int j) { return __shfl_sync(all_lanes, word, j); }, kept_before_warp, kept,
                 both_sides);

  const int unmoved = index == 0 ? static_cast<int>(start.plan.first_dropped - first) : 0;
  const bool forwards = side == sliding::kept_forwards;
  const std::int64_t slides_to = forwards ? to + unmoved : start.plan.kept + (first - to);
  const int slides = forwards ? kept - unmoved : rows.rows - kept;
  peers.watch(slides_to - start.first, slides, start.rows_per_tile);
  ready();
  slide(rows, part, range.last, peers, source, both_sides ? 2 : 1, [&](int s, int i) -> run {
    if constexpr (both_sides) {
      if (i == 1 && forwards) return {kept, rows.rows - kept, aside(s).from(first - to)};
      if (i == 1) {
        return {unmoved, kept - unmoved, aside(s).from(to + unmoved - start.plan.first_dropped)};
      }
    }
    return {forwards ? unmoved : kept, slides, view_of(args.strips, s).from(slides_to)};
  });
}

}  // namespace keepif::detail::gpu
