// Tiles that move by a finished plan. They start at the word that holds the first dropped row.
#pragma once

#include <cstdint>

#include "move.cuh"
#include "plan_reader.cuh"

namespace keepif::detail::gpu {

struct from_first_drop {
  __device__ moving_rows operator()(const pass_summary& plan) const {
    const std::int64_t first =
        plan.first_dropped - (plan.first_dropped - plan.rows.begin) % word_bits;
    return {first, plan.dropped() == 0 ? 0 : plan.rows.end - first};
  }
};

// The kept or the dropped rows of a tile, less those before the table's first dropped row.
struct portion {
  int from;  // in the list
  int rows;
  std::int64_t rank;  // such rows in earlier tiles
  std::int64_t to;    // the row where a partition puts them
};

enum class listing : std::uint8_t { none, kept, both };

template <bool Wide>
struct planned_tile {
  const move_args& args;
  const move_start<Wide>& start;
  tile<Wide> rows;
  handshake peers;
  portion kept{};
  portion dropped{};

  __device__ planned_tile(const move_args& move, const move_start<Wide>& from)
      : args(move), start(from), rows(from.rows(move)), peers(from.peers(move)) {}

  // Starts to load the first stage of strips [first, last).
  __device__ stage load(int first, int last) const {
    const stage part = rows.stage_from(first, last);
    rows.load(part);
    return part;
  }

  // Reads the tile's part of the plan, and writes its list.
  __device__ void read_plan(listing wanted) {
    const plan_reader reader{args.memory, start.summary};
    const thread_rows own(rows.rows);
    const mask_word bits = wanted == listing::none ? 0 : own.load(reader.mask_from(rows.first));
    // Each lane looks up one row: the first of its warp, of the tile, or of the next tile.
    const int probe = lane_index() == 1 ? 0 : lane_index() == 2 ? rows.rows : own.first;
    const std::int64_t found = reader.destination(rows.first + min(probe, rows.rows));
    const std::int64_t to = from_lane(found, 1);
    const int total = from_lane(static_cast<int>(found - to), 2);
    const int before_warp = from_lane(static_cast<int>(found - to), 0);
    if (wanted != listing::none) own.list(bits, before_warp, total, wanted == listing::both);

    const int unmoved =
        peers.own == 0 ? static_cast<int>(start.summary.first_dropped - rows.first) : 0;
    kept = {unmoved, total - unmoved, to + unmoved - start.summary.first_dropped, to + unmoved};
    dropped = {total, rows.rows - total, rows.first - to, start.summary.kept + (rows.first - to)};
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
      return {slides.from, slides.rows, start.item.column(args, s).from(slides.to)};
    });
  }
};

}  // namespace keepif::detail::gpu
