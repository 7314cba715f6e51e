// What the kernels of `split` are told, and what they hand to each other.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/args.hpp>
#include <keepif/detail/labelling.hpp>

namespace keepif::detail::gpu {

inline constexpr int max_tally_segments = 544;
inline constexpr int max_route_targets = 256;  // strips times outboxes, a launch
// Shared memory that routing needs: besides the pool, and for each row while it sorts in the stage.
inline constexpr int route_static_bytes = 3840;
inline constexpr int route_sort_bytes = 4;

// What one block of the tally found.
struct segment_tally {
  std::int64_t rows[max_bins];  // in each bin; afterwards, those of all earlier segments
  std::int64_t bad_row;         // the first with a bad label, or the end of the table
  std::int64_t bad_label;
};

struct outbox_tally {
  integers count;
  std::int64_t old_rows;
  std::int64_t new_rows;
};

struct split_summary {
  row_range rows;
  std::int64_t kept;  // the new count
  int rows_per_tile;
  std::uint32_t segment_tiles;
  bool forgot;  // more rows leave than `labels` holds
  outbox_tally outboxes[max_outboxes];
};

struct split_scratch {
  split_summary* summary;
  segment_tally* segments;
  // For each tile: the rows in each bin from the start of its segment to its end, and then where
  // its part of `labels` starts.
  std::uint32_t* counts;
  std::int64_t count_slots;
  std::uint8_t* labels;  // the bins that a callable gave the rows that leave
  std::int64_t label_slots;
};

struct split_common {
  scratch memory;
  split_scratch tallies;
  tiling tiles;
  int outboxes;

  [[nodiscard]] KEEPIF_HOST_DEVICE int bins() const { return outboxes + 1; }
  [[nodiscard]] KEEPIF_HOST_DEVICE std::uint32_t* counts_of(std::uint32_t tile) const {
    return tallies.counts + std::int64_t{tile} * (bins() + 1);
  }
};

struct tally_args {
  split_common split;
  bounds table;
  bool remember;  // the labels come from a callable
  extent outboxes[max_outboxes];
};

struct route_args {
  split_common split;
  integers new_count;  // given in the last launch, which commits all counts
  const void* label_array;
  int label_bytes;
  strip_list strips;
  char* targets[max_route_targets];  // [strip][outbox]
};

}  // namespace keepif::detail::gpu
