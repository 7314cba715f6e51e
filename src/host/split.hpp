#pragma once

#include <cstdint>

#include "../backend.hpp"
#include "plan.hpp"

namespace keepif::detail::cpu {

// What one thread's range of rows sends to each bin.
struct range_tally {
  std::int64_t rows[max_bins];
  failure error;  // its first bad label
};

struct split_scratch {
  static constexpr int max_ranges = 256;

  range_tally* ranges;
  std::uint8_t* labels;  // the bins that a callable gave the rows that leave
  std::int64_t label_slots;
  std::uint32_t* labels_at;  // where each batch's start
};

// Appends the rows that leave to their outboxes, and returns the plan for the rest. If it throws,
// no count has changed.
plan fill_outboxes(const job& j, const labelling& labels, outbox_list outboxes,
                   const plan_memory& memory, const split_scratch& scratch);

}  // namespace keepif::detail::cpu
