// What the library tells the kernels that a user's callable instantiates.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include <keepif/detail/call.hpp>
#include <keepif/detail/cuda/tile/strips.hpp>

namespace keepif::detail::gpu {

// The part that the plan and the counting of labels share.
struct pass_args {
  scratch memory;
  bounds table;
  const int* stop;            // nonzero if the pass is to do nothing
  unsigned long long tested;  // for running_verb::table
  int outboxes;               // to check, and to add the rows to
  integers new_count;         // these two are written if they are given
  integers dropped;
};

struct plan_args {
  pass_args pass;
  int step_shift;  // a segment has a multiple of 2^this rows for each thread
  partner outbox;
};

inline constexpr int max_count_segments = 17 * warp_size;

// What one block finds when it counts labels.
struct segment_counts {
  std::int64_t rows[max_bins];  // in each bin; afterwards, those of all earlier segments
  std::int64_t bad_row;         // the first with a bad label, or the end of the table
  std::int64_t bad_label;
};

// What the two passes of a split share.
struct split_layout {
  segment_counts* segments;
  // For each tile, the rows in each bin from the start of its segment to its own end.
  std::uint32_t* tile_counts;
  tiling tiles;
  int outboxes;

  [[nodiscard]] KEEPIF_HOST_DEVICE int bins() const { return outboxes + 1; }
  [[nodiscard]] KEEPIF_HOST_DEVICE std::uint32_t* counts_of(std::uint32_t tile) const {
    return tile_counts + std::int64_t{tile} * bins();
  }
};

struct count_args {
  pass_args pass;
  split_layout split;
  std::int8_t* remembered;  // if not null, receives the label of each row that leaves
  partner outboxes[max_outboxes];
};

struct sweep_args {
  scratch memory;
  bounds table;
  integers new_count;
  integers new_to_old;
  bool stores;        // rows; otherwise it only lists them
  bool always_lists;  // even a tile that stays where it is has something to store
  tiling tiles;
  int stage_rows;  // the longest tile whose strips all fit in one stage
  // The selector's inputs are the first strips. Bit i of each mask describes strip i.
  std::uint64_t written;
  std::uint64_t external;
  strip_list strips;
};

// It differs between a kernel and a library that would misread each other.
inline constexpr std::uint64_t kernel_layout_version = [] {
  std::uint64_t hash = fingerprint(
      layout_version, {sizeof(kernel), sizeof(control), sizeof(plan_args), sizeof(count_args),
                       sizeof(sweep_args), status_page, sample_rows, max_count_segments});
  for (const unsigned value : std::bit_cast<std::array<unsigned, sizeof tuning / 4>>(tuning)) {
    hash = fingerprint(hash, {value});
  }
  return hash;
}();

}  // namespace keepif::detail::gpu
