// Tiles that move by a finished plan. They start at the word that holds the first dropped row.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/slide.cuh>

#include "block_start.cuh"
#include "kernels.hpp"
#include "plan_reader.cuh"

namespace keepif::detail::gpu {

// What a block learns when it starts. It lives in shared memory.
struct planned_start : block_start {
  plan_summary plan;
  std::int64_t first;  // row of tile 0
  int rows_per_tile;
  bool pulls;  // so few rows are kept that the tiles are cut from those alone

  // One thread calls this. It considers pulling only if given `pull_rows`, the most in such a tile.
  __device__ void read(const move_args& args, int pull_rows = -1) {
    control& state = *args.memory.state;
    const opening asked(state, args.tiles);
    const plan_summary found = state.plan;

    const std::int64_t moving = found.kept - found.first_dropped;
    const bool sparse =
        pull_rows >= 0 && args.tiles.is_sparse(moving, found.rows.end - found.first_dropped);
    const std::int64_t from =
        found.first_dropped - (sparse ? 0 : (found.first_dropped - found.rows.begin) % 32);
    std::int64_t rows = sparse ? moving : found.rows.end - from;
    if (asked.failed || found.first_dropped == found.rows.end) rows = 0;
    const int each =
        min(level_tile_rows(args.tiles, rows), sparse ? max(pull_rows, 1) : max_tile_rows);
    *this = {asked.join(state, args.tiles, rows, each), found, from, each, sparse};
  }

  [[nodiscard]] __device__ std::int64_t dropped() const { return plan.rows.end - plan.kept; }
};

// The kept or the dropped rows of a tile, less those before the table's first dropped row.
struct portion {
  int from;  // in the list
  int rows;
  std::int64_t rank;  // such rows in earlier tiles
  std::int64_t to;    // the row where a partition puts them
};

struct planned_tile {
  const move_args& args;
  const planned_start& start;
  tile<true> rows;
  handshake peers;
  portion kept{};
  portion dropped{};

  __device__ planned_tile(const move_args& move, const planned_start& from, std::uint32_t index)
      : args(move),
        start(from),
        rows(move.strips, move.tiles, from.first + std::int64_t{index} * from.rows_per_tile,
             from.plan.rows.end, from.rows_per_tile),
        peers{{move.memory.status, from.tag}, index, status::make(from.tag, false, 0)} {}

  // Starts to load the first stage of strips [first, last).
  __device__ stage load(int first, int last) const {
    const stage part = rows.stage_from(first, last);
    rows.load(part);
    return part;
  }

  enum class listing : std::uint8_t { none, kept, both };

  // Reads the tile's part of the plan, and writes its list.
  __device__ void read_plan(listing wanted) {
    const plan_reader reader{args.memory, start.plan};
    const thread_share share(rows.rows);
    const unsigned bits = wanted == listing::none ? 0 : share.load(reader.mask_from(rows.first));
    const int probe = lane_index() == 1 ? 0 : lane_index() == 2 ? rows.rows : share.first;
    const std::int64_t found = reader.destination(rows.first + min(probe, rows.rows));
    const std::int64_t to = __shfl_sync(all_lanes, found, 1);
    const int total = __shfl_sync(all_lanes, static_cast<int>(found - to), 2);
    const int before_warp = __shfl_sync(all_lanes, static_cast<int>(found - to), 0);
    if (wanted != listing::none) share.list(bits, before_warp, total, wanted == listing::both);

    const int unmoved =
        peers.own == 0 ? static_cast<int>(start.plan.first_dropped - rows.first) : 0;
    kept = {unmoved, total - unmoved, to + unmoved - start.plan.first_dropped, to + unmoved};
    dropped = {total, rows.rows - total, rows.first - to, start.plan.kept + (rows.first - to)};
  }

  __device__ void watch(const portion& overwriting, int pair = 0) {
    peers.watch(uniform_tiles(start.rows_per_tile), overwriting.to - start.first, overwriting.rows,
                0, pair);
  }

  // Slides one portion within the table, from stage `part`, whose loads have been started, to strip
  // `last`. With two runs, aside(strip) is the other.
  template <class Aside>
  __device__ void move(const stage& part, int last, const portion& slides, int runs, Aside aside) {
    watch(slides);
    peers.exchange(part.last);
    slide(rows, part, last, peers, runs, [&](int s, int i) -> run {
      if (i == 1) return aside(s);
      return {slides.from, slides.rows, view_of(args.strips, s).from(slides.to)};
    });
  }
};

}  // namespace keepif::detail::gpu
