#pragma once

#include <algorithm>

#include <keepif/detail/cuda/split_args.hpp>

#include "../backend.hpp"
#include "geometry.hpp"
#include "kernels.hpp"

namespace keepif::detail::gpu {

// The parts of a device workspace. It depends on no device, so that it can be sized without one.
struct layout {
  scratch memory{};
  split_scratch tallies{};
  int tally_segments;
  report* result;
  char* spill;
  std::size_t cleared_bytes;  // from memory.state on; the rest is written before it is read
  std::size_t bytes;

  layout(const limits& serves, void* base) {
    const std::int64_t rows = serves.capacity;
    const std::int64_t groups = rows / (words_per_group * 32) + 1;
    const std::int64_t most_tiles = rows / 32 + 1;
    // A fused update holds several columns in a tile, so tiles can be shorter than the widest
    // column alone would make them.
    const int tile_rows = std::clamp(rows_that_fit(tuning::min_pool_bytes, serves.widest), 32, 256);

    carver parts(base);
    memory.state = parts.take<control>(1);
    result = parts.take<report>(1);
    memory.status_slots = round_up<std::int64_t>(rows / tile_rows + 1, status_group);
    memory.status = parts.take<std::uint64_t>(memory.status_slots);
    cleared_bytes =
        sizeof(control) + carver::alignment + memory.status_slots * sizeof(std::uint64_t);
    memory.mask = parts.take<std::uint32_t>(groups * words_per_group);
    memory.group_kept = parts.take<std::uint32_t>(groups);
    memory.segment_start = parts.take<std::int64_t>(max_segments);

    tally_segments = static_cast<int>(std::min<std::int64_t>(most_tiles, max_tally_segments));
    tallies.summary = parts.take<split_summary>(1);
    tallies.segments = parts.take<segment_tally>(tally_segments);
    tallies.label_slots = remembered_labels(rows);
    tallies.labels = parts.take<std::uint8_t>(tallies.label_slots);
    // The counts get what is left of a third of a byte a row.
    const std::int64_t rows_per_count = tile_rows == 256 ? 49 : 64;
    tallies.count_slots =
        std::min<std::int64_t>(most_tiles, 528) * (max_bins + 1) + rows / rows_per_count;
    tallies.counts = parts.take<std::uint32_t>(tallies.count_slots);

    spill = parts.take<char>(serves.spill_bytes);
    lend_spill(spill, serves, tallies.labels, tallies.label_slots);
    bytes = parts.used();
  }
};

}  // namespace keepif::detail::gpu
