// Rank and select on a finished plan.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/protocol.cuh>

namespace keepif::detail::gpu {

inline constexpr int rows_per_group = words_per_group * 32;

// Gives every thread the plan's summary, in shared memory, or null if an error is recorded.
__device__ inline const plan_summary* open_plan(control& state) {
  __shared__ plan_summary plan;
  await_earlier_kernels();
  bool usable = false;
  if (thread_index() == 0) {
    plan = state.plan;
    usable = !has_failed(state);
  }
  return __syncthreads_or(usable) != 0 ? &plan : nullptr;
}

struct plan_reader {
  const scratch& memory;
  const plan_summary& plan;

  // The keep bits from `row`, which is a whole number of words past the first.
  [[nodiscard]] __device__ const std::uint32_t* mask_from(std::int64_t row) const {
    return memory.mask + (row - plan.rows.begin) / 32;
  }

  // Where `row` goes in a stable compaction, or would go if it were kept.
  [[nodiscard]] __device__ std::int64_t destination(std::int64_t row) const {
    if (row >= plan.rows.end) return plan.kept;
    const auto offset = static_cast<std::uint64_t>(row - plan.rows.begin);
    const auto word = static_cast<std::uint32_t>(offset / 32);
    const std::uint32_t group = word / words_per_group;
    const ulonglong2 bits = group_bits(group);
    const auto within = static_cast<unsigned>(offset % rows_per_group);
    const unsigned long long lower = (1ULL << within % 64) - 1;
    const int kept =
        within < 64 ? __popcll(bits.x & lower) : __popcll(bits.x) + __popcll(bits.y & lower);
    return memory.segment_start[word / plan.segment_words] + memory.group_kept[group] + kept;
  }

  // The kept row whose destination is `rank`, or the dropped row with `rank` such rows before it.
  [[nodiscard]] __device__ std::int64_t select(bool kept, std::int64_t rank) const {
    const std::uint32_t segment_groups = plan.segment_words / words_per_group;
    const auto groups = static_cast<std::uint32_t>(
        divide_up<std::uint64_t>(plan.rows.end - plan.rows.begin, rows_per_group));

    const auto before_segment = [&](std::uint32_t s) {
      const std::int64_t start = memory.segment_start[s];
      return kept ? start : plan.rows.begin + std::int64_t{s} * plan.segment_words * 32 - start;
    };
    const std::uint32_t segment =
        last_within(divide_up(groups, segment_groups), rank, before_segment);
    const std::uint32_t first = segment * segment_groups;
    auto left = static_cast<std::uint32_t>(rank - before_segment(segment));

    const auto before_group = [&](std::uint32_t g) {
      const std::uint32_t sum = memory.group_kept[first + g];
      return kept ? sum : g * rows_per_group - sum;
    };
    const std::uint32_t group =
        last_within(min(segment_groups, groups - first), left, before_group);
    left -= before_group(group);

    const ulonglong2 both = group_bits(first + group);
    unsigned long long bits = kept ? both.x : ~both.x;
    std::uint32_t at = 0;
    if (const std::uint32_t lower = __popcll(bits); left >= lower) {
      left -= lower;
      bits = kept ? both.y : ~both.y;
      at = 64;
    }
    at += last_within(64, left, [&](std::uint32_t n) -> std::uint32_t {
      return __popcll(bits & ((1ULL << n) - 1));
    });
    return plan.rows.begin + std::int64_t{first + group} * rows_per_group + at;
  }

 private:
  [[nodiscard]] __device__ ulonglong2 group_bits(std::uint32_t group) const {
    return reinterpret_cast<const ulonglong2*>(memory.mask)[group];
  }

  // The last i below `count` with before(i) <= rank; `before` never falls.
  template <class Rank, class Before>
  __device__ static std::uint32_t last_within(std::uint32_t count, Rank rank, Before before) {
    std::uint32_t low = 0;
    while (count > 1) {
      const std::uint32_t half = count / 2;
      if (before(low + half) <= rank) low += half;
      count -= half;
    }
    return low;
  }
};

}  // namespace keepif::detail::gpu
