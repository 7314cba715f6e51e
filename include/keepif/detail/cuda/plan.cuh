// The plan: tests every row and moves none. It leaves a bit a row and enough sums to find where
// any row goes. Each block takes one segment of the table and waits for no other; the last one to
// finish adds up the segments.
#pragma once

#include <cub/block/block_scan.cuh>

#include <cstdint>

#include <keepif/detail/cuda/protocol.cuh>

namespace keepif::detail::gpu {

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
template <class Keep>
__device__ unsigned test_words(std::int64_t first, int words, std::int64_t end, const Keep& keep) {
  constexpr int unroll = tuning::plan_unroll;
  unsigned word = 0;
#pragma unroll 1
  for (int j = 0; j < words && first < end; j += unroll, first += unroll * 32) {
    const std::int64_t row = first + lane_index();
    unsigned bits = 0;
    if (end - first >= unroll * 32) {
      // With no branch and no ballot between them, the loads of simple tests are issued together.
#pragma unroll
      for (int k = 0; k < unroll; ++k) bits |= unsigned{keep(row + k * 32)} << k;
    } else {
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        if (row + k * 32 < end) bits |= unsigned{keep(row + k * 32)} << k;
      }
    }
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      const unsigned ballot = __ballot_sync(all_lanes, (bits >> k & 1) != 0);
      if (lane_index() == j + k) word = ballot;
    }
  }
  return word;
}

// Writes the mask and group sums of this block's segment, and its total to segment_start.
template <class Keep>
__device__ void plan_segment(const scratch& memory, const plan_start& start, const Keep& keep) {
  using scan = cub::BlockScan<int, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scan::TempStorage storage[2];  // used in turn, which saves a barrier
  __shared__ unsigned long long from_first_drop;     // rows from it to the end of the table
  if (thread_index() == 0) from_first_drop = 0;

  const std::uint32_t first_word = blockIdx.x * start.segment_words;
  const std::uint32_t end_word =
      min(first_word + start.segment_words, round_up(start.words, std::uint32_t{words_per_group}));
  std::uint32_t kept = 0;
  std::int64_t first_dropped = start.rows.end;
  int turn = 0;
  for (std::uint32_t chunk = first_word; chunk < end_word; chunk += threads, turn ^= 1) {
    const int per_warp =
        min(32, static_cast<int>(first_word + start.segment_words - chunk) / warps);
    const std::uint32_t warp_word = chunk + warp_index() * per_warp;
    const std::int64_t warp_row = start.rows.begin + std::int64_t{warp_word} * 32;
    const unsigned bits = test_words(warp_row, per_warp, start.rows.end, keep);

    int before = 0;
    int total = 0;
    scan(storage[turn]).ExclusiveSum(__popc(bits), before, total);
    const std::uint32_t word = warp_word + lane_index();
    if (lane_index() < per_warp && word < end_word) {
      memory.mask[word] = bits;
      if (word % words_per_group == 0) memory.group_kept[word / words_per_group] = kept + before;
      if (bits != all_lanes) {
        first_dropped =
            min(first_dropped, warp_row + lane_index() * 32 + __ffs(static_cast<int>(~bits)) - 1);
      }
    }
    kept += total;
  }

  for (int distance = 16; distance > 0; distance /= 2) {
    first_dropped = min(first_dropped, __shfl_xor_sync(all_lanes, first_dropped, distance));
  }
  __syncthreads();
  if (lane_index() == 0) atomicMax(&from_first_drop, start.rows.end - first_dropped);
  __syncthreads();
  if (is_leader()) {
    memory.segment_start[blockIdx.x] = kept;
    atomic(memory.state->tally).fetch_max(from_first_drop, cuda::memory_order_relaxed);
  }
}

// Turns the segments' totals into their starts, and writes the summary.
__device__ inline void finish_plan(const scratch& memory, const plan_start& start) {
  control& state = *memory.state;
  constexpr int items = max_segments / threads;
  using scan = cub::BlockScan<std::int64_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scan::TempStorage storage;
  const auto from_first_drop = static_cast<std::int64_t>(state.tally);
  const int first = thread_index() * items;
  std::int64_t kept[items];
#pragma unroll
  for (int i = 0; i < items; ++i) {
    kept[i] = first + i < start.segments ? memory.segment_start[first + i] : 0;
  }
  std::int64_t total = 0;
  scan(storage).ExclusiveSum(kept, kept, total);
#pragma unroll
  for (int i = 0; i < items; ++i) {
    if (first + i < start.segments) memory.segment_start[first + i] = start.rows.begin + kept[i];
  }
  if (thread_index() == 0) {
    state.plan = {start.rows, start.rows.begin + total, start.rows.end - from_first_drop,
                  start.segment_words};
    state.tally = 0;
  }
}

template <class Test>
static __global__ void __launch_bounds__(threads, resident_blocks(tuning::plan_blocks_per_sm))
    plan_kernel(const __grid_constant__ plan_args args, const __grid_constant__ Test test) {
  __shared__ plan_start start;
  if (thread_index() == 0) start = start_plan(args);
  __syncthreads();
  if (static_cast<int>(blockIdx.x) >= start.segments) return;
  plan_segment(args.memory, start, [&](std::int64_t row) { return test(test.arrays, row); });
  if (finishes_last(*args.memory.state, start.segments)) finish_plan(args.memory, start);
}

}  // namespace keepif::detail::gpu
