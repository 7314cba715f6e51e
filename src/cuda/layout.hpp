#pragma once

#include <algorithm>

#include <keepif/detail/cuda/kernels/args.hpp>

#include "core/backend.hpp"
#include "core/carver.hpp"
#include "geometry.hpp"

namespace keepif::detail::gpu {

// The parts of a device workspace. It depends on no device, so that it can be sized without one.
struct layout {
  scratch memory{};
  report* result;
  segment_counts* segments;
  int segment_slots;
  std::uint32_t* tile_counts;
  std::int64_t tile_count_slots;
  char* spill;
  std::int8_t* labels;        // that a callable gave; no verb needs both them and the spill area
  std::size_t cleared_bytes;  // from memory.state on; the rest is written before it is read
  std::size_t bytes;

  layout(const limits& serves, void* base) {
    const std::int64_t rows = serves.capacity;
    const std::int64_t samples = rows / sample_rows + 1;
    const std::int64_t most_tiles = rows / word_bits + 1;
    // A fused update holds several columns in a tile, so tiles can be shorter than the widest
    // column alone would make them.
    const int tile_rows =
        std::clamp(rows_that_fit(tuning.min_pool_bytes, serves.widest), word_bits, 256);

    carver parts(base);
    memory.state = parts.take<control>(1);
    memory.status_slots = cuda::round_up(rows / tile_rows + 1, status_page);
    memory.status = parts.take<std::uint64_t>(memory.status_slots);
    result = parts.take<report>(1);  // it is copied to the host with its padding
    cleared_bytes = sizeof(control) + memory.status_slots * sizeof(std::uint64_t) + sizeof(report);
    memory.mask = parts.take<mask_word>(samples * sample_words);
    memory.sample_kept = parts.take<std::uint32_t>(samples);
    memory.segment_start = parts.take<std::int64_t>(max_plan_segments);

    segment_slots = static_cast<int>(std::min<std::int64_t>(most_tiles, max_count_segments));
    segments = parts.take<segment_counts>(segment_slots);
    // The counts get what is left of a third of a byte a row.
    tile_count_slots = std::int64_t{segment_slots} * max_bins + rows / (tile_rows == 256 ? 32 : 64);
    tile_counts = parts.take<std::uint32_t>(tile_count_slots);

    spill = parts.take<char>(std::max(serves.spill_bytes, rows));
    labels = reinterpret_cast<std::int8_t*>(spill);
    bytes = parts.used();
  }
};

}  // namespace keepif::detail::gpu
