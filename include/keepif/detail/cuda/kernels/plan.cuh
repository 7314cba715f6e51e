// The plan: a first pass that leaves a keep bit for each row, and enough sums to find where any row
// goes.
#pragma once

#include <cub/block/block_scan.cuh>

#include <cstdint>

#include <keepif/detail/cuda/arch/runtime.cuh>
#include <keepif/detail/cuda/kernels/first_pass.cuh>
#include <keepif/detail/cuda/kernels/row_function.cuh>

namespace keepif::detail::gpu {

using planner = block<tuning.plan.threads>;

inline constexpr std::uint32_t no_drop = ~0U;

struct plan_start : pass_start {
  std::uint32_t words;
  std::uint32_t segment_words;

  template <bool Guards>
  __device__ void read(const plan_args& args) {
    const std::uint32_t step_words = planner::warps << args.step_shift;
    const bool takes_part = pass_start::read<Guards>(args.pass, [&](std::int64_t most_rows) {
      return static_cast<int>(min(((most_rows - 1) / planner::threads >> args.step_shift) + 1,
                                  std::int64_t{max_plan_segments}));
    });
    if (!takes_part) return;
    words = static_cast<std::uint32_t>(ceil_div(rows.end - rows.begin, word_bits));
    segment_words = (ceil_div(max(words, 1U), blocks) + step_words - 1) & -step_words;
  }
};

// Tests `words` words from row `first` with one warp. Lane j gets the j-th word of keep bits.
template <class Function>
__device__ mask_word test_words(const Function& function, std::int64_t first, int words,
                                std::int64_t end) {
  constexpr int unroll = tuning.plan_unroll;
  // A callable of the library's own may have a faster way for whole words.
  if constexpr (!runs_users_code<Function> &&
                requires { function.callable.test_vectors(nullptr, first, words); }) {
    if (first + std::int64_t{words} * word_bits <= end &&
        function.callable.has_vectors(function.arrays[0], first, words)) {
      const mask_word word = function.callable.test_vectors(function.arrays[0], first, words);
      return lane_index() >= words ? 0 : function.keep ? word : ~word;
    }
  }
  const int rows =
      static_cast<int>(max(std::int64_t{0}, min(end - first, std::int64_t{words} * word_bits)));
  mask_word word = 0;
#pragma unroll 1
  for (int j = 0; j * word_bits < rows; j += unroll) {
    const int offset = j * word_bits + lane_index();
    const std::int64_t row = first + offset;
    // With no branch and no ballot between them, the loads of simple tests are issued together.
    const auto test_together = [&](auto exists) {
      bool passed[unroll];
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        passed[k] = exists(k) && test_row<false>(function, function.arrays, row + k * word_bits);
      }
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        const mask_word votes = ballot(passed[k]);
        if (lane_index() - j == k) word = votes;
      }
    };
    if ((j + unroll) * word_bits <= rows) {
      test_together([](int /*k*/) { return true; });
    } else {
      test_together([&](int k) { return offset + k * word_bits < rows; });
    }
  }
  return (function.keep ? word : ~word) & low_bits(rows - lane_index() * word_bits);
}

// Until the plan is finished, this is what segment_start holds.
struct alignas(8) segment_total {
  std::uint32_t kept;
  std::uint32_t first_drop;  // from its first row
};

__device__ inline segment_total& total_of(const scratch& memory, int segment) {
  return reinterpret_cast<segment_total*>(memory.segment_start)[segment];
}

// Writes the mask and the samples of this block's segment.
template <class Function>
__device__ segment_total plan_segment(const scratch& memory, const plan_start& start,
                                      const Function& function) {
  using scan = cub::BlockScan<int, planner::threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ scan::TempStorage storage[2];  // used in turn, which saves a barrier
  __shared__ std::uint32_t first_drop;
  if (thread_index() == 0) first_drop = no_drop;

  const std::uint32_t first_word = blockIdx.x * start.segment_words;
  const std::uint32_t end_word =
      min(first_word + start.segment_words, round_up(start.words, std::uint32_t{sample_words}));
  std::uint32_t kept = 0;
  int turn = 0;
  for (std::uint32_t chunk = first_word; chunk < end_word; chunk += planner::threads, turn ^= 1) {
    const int per_warp =
        min(warp_size, static_cast<int>(first_word + start.segment_words - chunk) / planner::warps);
    const std::uint32_t warp_word = chunk + warp_index() * per_warp;
    const std::int64_t warp_row = start.rows.begin + std::int64_t{warp_word} * word_bits;
    const mask_word bits = test_words(function, warp_row, per_warp, start.rows.end);

    int before = 0;
    int total = 0;
    scan(storage[turn]).ExclusiveSum(popcount(bits), before, total);
    const std::uint32_t word = warp_word + lane_index();
    if (lane_index() < per_warp && word < end_word) {
      memory.mask[word] = bits;
      if (word % sample_words == 0) memory.sample_kept[word / sample_words] = kept + before;
      // One thread of the block finds a drop with none before it.
      const std::uint32_t passed = (word - first_word) * word_bits;
      if (bits != all_lanes && kept + before == passed) first_drop = passed + countr_zero(~bits);
    }
    kept += total;
  }

  __syncthreads();
  return {kept, first_drop};
}

// Its only segment needs no trip to memory.
__device__ inline void finish_alone(const plan_args& args, const plan_start& start,
                                    segment_total found) {
  const scratch& memory = args.pass.memory;
  const verdict decision(args.pass, start, &args.outbox);
  const std::int64_t dropped = start.rows.end - start.rows.begin - found.kept;
  if (thread_index() == 0) {
    memory.segment_start[0] = start.rows.begin;
    memory.state->summary.segment_size = start.segment_words;
    memory.state->summary.first_dropped =
        dropped == 0 ? start.rows.end : start.rows.begin + found.first_drop;
  }
  decision.commit(start.rows.begin + found.kept, [=](int /*outbox*/) { return dropped; });
}

// Turns the segments' totals into their starts, and commits.
__device__ inline void finish_plan(const plan_args& args, const plan_start& start) {
  const scratch& memory = args.pass.memory;
  pass_summary& summary = memory.state->summary;
  const verdict decision(args.pass, start, &args.outbox);
  constexpr int items = max_plan_segments / planner::threads;
  using scan = cub::BlockScan<std::int64_t, planner::threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ scan::TempStorage storage;
  const int first = thread_index() * items;
  std::uint32_t first_drop[items];
  std::int64_t kept[items];
#pragma unroll
  for (int i = 0; i < items; ++i) {
    const segment_total found =
        first + i < start.blocks ? total_of(memory, first + i) : segment_total{};
    first_drop[i] = found.first_drop;
    kept[i] = found.kept;
  }
  std::int64_t total = 0;
  scan(storage).ExclusiveSum(kept, kept, total);
#pragma unroll
  for (int i = 0; i < items && first + i < start.blocks; ++i) {
    memory.segment_start[first + i] = start.rows.begin + kept[i];
    const std::int64_t passed = std::int64_t{first + i} * start.segment_words * word_bits;
    if (kept[i] == passed && first_drop[i] != no_drop) {
      summary.first_dropped = start.rows.begin + passed + first_drop[i];
    }
  }
  const std::int64_t dropped = start.rows.end - start.rows.begin - total;
  if (thread_index() == 0) {
    summary.segment_size = start.segment_words;
    if (dropped == 0) summary.first_dropped = start.rows.end;
  }
  decision.commit(start.rows.begin + total, [=](int /*outbox*/) { return dropped; });
}

template <class Function>
KEEPIF_KERNEL(uncapped(tuning.plan, runs_users_code<Function>))
plan_kernel(const __grid_constant__ plan_args args, const __grid_constant__ Function function) {
  constexpr bool guards = runs_users_code<Function>;
  __shared__ plan_start start;
  launch<planner, guards> own(args.pass.memory, start, [&] { start.read<guards>(args); });
  admit_next_kernel();
  if (own.spare()) return;
  const segment_total found = plan_segment(args.pass.memory, start, function);
  if (start.blocks == 1) {
    finish_alone(args, start, found);
    return static_cast<void>(own.leave());
  }
  if (planner::is_leader()) total_of(args.pass.memory, block_index()) = found;
  if (own.leave()) finish_plan(args, start);
}

}  // namespace keepif::detail::gpu
