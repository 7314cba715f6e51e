// The plan: tests every row and moves none. It leaves a bit a row and enough sums to find where
// any row goes. Each block takes one segment of the table and waits for no other; the last one to
// finish adds up the segments.
#pragma once

#include <cub/block/block_scan.cuh>

#include <cstdint>

#include <keepif/detail/cuda/protocol.cuh>

namespace keepif::detail::gpu {

inline constexpr std::uint32_t no_drop = ~0U;

struct plan_start {
  row_range rows;
  std::uint32_t words;  // of 32 rows
  std::uint32_t segment_words;
  int segments;  // 0 after an error
};

__device__ inline plan_start start_plan(const plan_args& args) {
  row_range rows{};
  if (!read_rows(*args.memory.state, args.table, rows)) return {};
  const auto words = static_cast<std::uint32_t>((rows.end - rows.begin + 31) / 32);
  const std::uint32_t segment_words =
      round_up(divide_up(max(words, 1U), gridDim.x), std::uint32_t{warps * tuning::plan_unroll});
  return {rows, words, segment_words, static_cast<int>(divide_up(max(words, 1U), segment_words))};
}

// Tests `words` words from row `first` with one warp. Lane j gets the j-th word of keep bits.
template <class Test>
__device__ unsigned test_words(std::int64_t first, int words, std::int64_t end, const Test& test) {
  constexpr int unroll = tuning::plan_unroll;
  const int rows =
      static_cast<int>(max(std::int64_t{0}, min(end - first, std::int64_t{words} * 32)));
  unsigned word = 0;
#pragma unroll 1
  for (int j = 0; j * 32 < rows; j += unroll) {
    const int offset = j * 32 + lane_index();
    const std::int64_t row = first + offset;
    // With no branch and no ballot between them, the loads of simple tests are issued together.
    const auto test_group = [&](auto exists) {
      bool passed[unroll];
#pragma unroll
      for (int k = 0; k < unroll; ++k) passed[k] = exists(k) && test(test.arrays, row + k * 32);
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        const unsigned ballot = __ballot_sync(all_lanes, passed[k]);
        if (lane_index() - j == k) word = ballot;
      }
    };
    if ((j + unroll) * 32 <= rows) {
      test_group([](int /*k*/) { return true; });
    } else {
      test_group([&](int k) { return offset + k * 32 < rows; });
    }
  }
  return (test.keep ? word : ~word) & low_bits(rows - lane_index() * 32);
}

// Writes the mask and group sums of this block's segment, and leaves its total and its first
// dropped row in the two halves of segment_start.
template <class Test>
__device__ void plan_segment(const scratch& memory, const plan_start& start, const Test& test) {
  using scan = cub::BlockScan<int, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ scan::TempStorage storage[2];  // used in turn, which saves a barrier
  __shared__ std::uint32_t first_drop;
  if (thread_index() == 0) first_drop = no_drop;

  const std::uint32_t first_word = blockIdx.x * start.segment_words;
  const std::uint32_t end_word =
      min(first_word + start.segment_words, round_up(start.words, std::uint32_t{words_per_group}));
  std::uint32_t kept = 0;
  int turn = 0;
  for (std::uint32_t chunk = first_word; chunk < end_word; chunk += threads, turn ^= 1) {
    const int per_warp =
        min(32, static_cast<int>(first_word + start.segment_words - chunk) / warps);
    const std::uint32_t warp_word = chunk + warp_index() * per_warp;
    const std::int64_t warp_row = start.rows.begin + std::int64_t{warp_word} * 32;
    const unsigned bits = test_words(warp_row, per_warp, start.rows.end, test);

    int before = 0;
    int total = 0;
    scan(storage[turn]).ExclusiveSum(__popc(bits), before, total);
    const std::uint32_t word = warp_word + lane_index();
    if (lane_index() < per_warp && word < end_word) {
      memory.mask[word] = bits;
      if (word % words_per_group == 0) memory.group_kept[word / words_per_group] = kept + before;
      // One thread of the block finds a drop with none before it.
      const std::uint32_t passed = (word - first_word) * 32;
      if (bits != all_lanes && kept + before == passed)
        first_drop = passed + __ffs(static_cast<int>(~bits)) - 1;
    }
    kept += total;
  }

  __syncthreads();
  if (is_leader())
    memory.segment_start[blockIdx.x] =
        static_cast<std::int64_t>(std::uint64_t{first_drop} << 32 | kept);
}

// Turns the segments' totals into their starts, and writes the summary.
__device__ inline void finish_plan(const scratch& memory, const plan_start& start) {
  control& state = *memory.state;
  constexpr int items = max_segments / threads;
  using scan = cub::BlockScan<std::int64_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ scan::TempStorage storage;
  const int first = thread_index() * items;
  std::uint32_t first_drop[items];
  std::int64_t kept[items];
#pragma unroll
  for (int i = 0; i < items; ++i) {
    const auto both = static_cast<std::uint64_t>(
        first + i < start.segments ? memory.segment_start[first + i] : 0);
    first_drop[i] = both >> 32;
    kept[i] = static_cast<std::uint32_t>(both);
  }
  std::int64_t total = 0;
  scan(storage).ExclusiveSum(kept, kept, total);
#pragma unroll
  for (int i = 0; i < items && first + i < start.segments; ++i) {
    memory.segment_start[first + i] = start.rows.begin + kept[i];
    const std::int64_t passed = std::int64_t{first + i} * start.segment_words * 32;
    if (kept[i] == passed && first_drop[i] != no_drop) {
      state.plan.first_dropped = start.rows.begin + passed + first_drop[i];
    }
  }
  if (thread_index() == 0) {
    state.plan.rows = start.rows;
    state.plan.kept = start.rows.begin + total;
    state.plan.segment_words = start.segment_words;
    if (total == start.rows.end - start.rows.begin) state.plan.first_dropped = start.rows.end;
  }
}

template <class Test>
static __global__ void __launch_bounds__(threads, resident_blocks(tuning::plan_blocks_per_sm))
    plan_kernel(const __grid_constant__ plan_args args, const __grid_constant__ Test test) {
  __shared__ plan_start start;
  [[maybe_unused]] const residence resident;
  await_earlier_kernels();
  admit_next_kernel();
  if (thread_index() == 0) start = start_plan(args);
  __syncthreads();
  if (static_cast<int>(blockIdx.x) >= start.segments) return;
  plan_segment(args.memory, start, test);
  if (finishes_last(*args.memory.state, start.segments)) finish_plan(args.memory, start);
}

}  // namespace keepif::detail::gpu
