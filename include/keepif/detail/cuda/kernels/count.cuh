// The first pass of `split` and `mpi::migrate`: it leaves a bit for each row that stays, and counts
// the rows that each tile sends to each bin.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/arch/runtime.cuh>
#include <keepif/detail/cuda/kernels/first_pass.cuh>
#include <keepif/detail/cuda/kernels/row_function.cuh>
#include <keepif/detail/cuda/tile/cut.cuh>

namespace keepif::detail::gpu {

using counter = block<tuning.count.threads>;
static_assert(max_tile_rows <= counter::threads * warp_size, "a lane holds one word of a tile");
static_assert(max_bins <= counter::threads);

struct count_start : pass_start {
  int rows_per_tile;
  std::uint32_t tiles;
  std::uint32_t segment_tiles;
  unsigned long long bad_row;  // the first in this block's segment

  template <bool Guards>
  __device__ void read(const count_args& args) {
    const tiling& limits = args.split.tiles;
    const bool takes_part = pass_start::read<Guards>(args.pass, [&](std::int64_t most_rows) {
      return most_rows < limits.core_blocks * limits.min_rows
                 ? ceil_div(static_cast<int>(most_rows), limits.min_rows)
                 : max(participants(limits, most_rows),
                       static_cast<int>(min(tiles_in(most_rows, limits.max_rows), gridDim.x)));
    });
    if (!takes_part) return;
    rows_per_tile = level_tile_rows(limits, rows.end - rows.begin);
    tiles = tiles_in(rows.end - rows.begin, rows_per_tile);
    segment_tiles = ceil_div(max(tiles, 1U), blocks);
    bad_row = rows.end;
  }
};

struct bad_label {
  std::int64_t row;
  std::int64_t label;
};

// Labels a warp's rows of a tile, and adds them to `totals`. Lane j gets the j-th word of bits for
// the rows that leave.
template <class Function>
__device__ mask_word label_rows(const count_args& args, const Function& function,
                                std::int64_t first, const counter::warp_rows& own,
                                std::uint32_t* totals, bad_label& bad) {
  using label = decltype(label_row(function, first));
  constexpr int unroll = tuning.label_unroll;
  const int outboxes = args.split.outboxes;
  std::uint32_t* counts = opaque_shared(totals);
  mask_word word = 0;
#pragma unroll 1
  for (int j = 0; j < own.words; j += unroll) {
    const std::int64_t row = first + own.row(j);
    label found[unroll];
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      found[k] = j + k < own.of_lane ? label_row(function, row + k * word_bits) : label{stay};
    }
    bool all_good = true;
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      const bool leaves = found[k] != stay;
      const mask_word votes = ballot(leaves);
      if (lane_index() - j == k) word = votes;
      all_good = all_good && is_good_label(found[k], outboxes);
      if (leaves) atomicAdd(counts + bin_of(found[k], outboxes), 1);
    }
    if (args.remembered != nullptr) {
      std::int8_t* out = opaque_global(args.remembered + row);
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        if (found[k] != stay) out[k * word_bits] = static_cast<std::int8_t>(found[k]);
      }
    }
    if (all_good) continue;
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      if (!is_good_label(found[k], outboxes) && row + k * word_bits < bad.row) {
        bad = {row + k * word_bits, found[k]};
      }
    }
  }
  return word;
}

// `totals` start at zero.
template <class Function>
__device__ void count_segment(const count_args& args, count_start& start, const Function& function,
                              std::uint32_t* totals) {
  const split_layout& split = args.split;
  const int bin = thread_index();
  bad_label bad{start.rows.end, 0};
  const std::uint32_t first_tile = blockIdx.x * start.segment_tiles;
  const std::uint32_t end_tile = min(first_tile + start.segment_tiles, start.tiles);
  for (std::uint32_t tile = first_tile; tile < end_tile; ++tile) {
    const std::int64_t passed = std::int64_t{tile} * start.rows_per_tile;
    const std::int64_t first = start.rows.begin + passed;
    const int rows = rows_in_tile(first, start.rows.end, start.rows_per_tile);
    const counter::warp_rows own(rows);
    const mask_word leaving = label_rows(args, function, first, own, totals, bad);
    const int word_row = own.first + lane_index() * word_bits;
    if (lane_index() < own.words && word_row < rows) {
      args.pass.memory.mask[(passed + word_row) / word_bits] = ~leaving & low_bits(rows - word_row);
    }
    if (bad.row != start.rows.end) atomicMin(&start.bad_row, bad.row);
    __syncthreads();
    if (bin < split.bins()) split.counts_of(tile)[bin] = totals[bin];
    __syncthreads();  // before the next tile adds to the totals
  }

  segment_counts& segment = split.segments[blockIdx.x];
  const auto bad_row = static_cast<std::int64_t>(start.bad_row);
  if (bin < split.bins()) segment.rows[bin] = totals[bin];
  if (thread_index() == 0) segment.bad_row = bad_row;
  if (bad.row != start.rows.end && bad.row == bad_row) segment.bad_label = bad.label;
}

// Turns the segments' totals into their starts, and commits.
__device__ inline void finish_count(const count_args& args, const count_start& start) {
  __shared__ std::int64_t totals[max_bins];
  __shared__ int bad_segment;
  const split_layout& split = args.split;
  segment_counts* segments = split.segments;
  if (thread_index() == 0) bad_segment = start.blocks;
  const verdict decision(args.pass, start, args.outboxes);
  // These loads too share a trip to memory with the first totals.
  constexpr int looks = ceil_div(max_count_segments, counter::threads);
  std::int64_t bad_rows[looks];
#pragma unroll
  for (int i = 0; i < looks; ++i) {
    const int s = i * counter::threads + thread_index();
    bad_rows[i] = s < start.blocks ? segments[s].bad_row : start.rows.end;
  }

  constexpr int items = max_count_segments / warp_size;
  for (int bin = warp_index(); bin < split.bins(); bin += counter::warps) {
    const int first = lane_index() * items;
    std::uint32_t rows[items];
    std::int64_t sum = 0;
#pragma unroll
    for (int i = 0; i < items; ++i) {
      rows[i] = first + i < start.blocks ? segments[first + i].rows[bin] : 0;
      sum += rows[i];
    }
    sum = counter::warp_sum_before(sum);
#pragma unroll
    for (int i = 0; i < items; ++i) {
      if (first + i < start.blocks) segments[first + i].rows[bin] = sum;
      sum += rows[i];
    }
    if (lane_index() == warp_size - 1) totals[bin] = sum;
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < looks; ++i) {
    if (bad_rows[i] != start.rows.end)
      atomicMin(&bad_segment, i * counter::threads + thread_index());
  }
  __syncthreads();

  failure bad;
  std::int64_t kept = start.rows.end;
  if (thread_index() == 0) {
    if (bad_segment != start.blocks) {
      const segment_counts& found = segments[bad_segment];
      bad = {errc::bad_label, found.bad_row, found.bad_label, split.outboxes};
    }
    for (int bin = 0; bin < split.bins(); ++bin) kept -= totals[bin];
    args.pass.memory.state->summary.segment_size = start.segment_tiles;
  }
  decision.commit(kept, [](int outbox) { return totals[outbox]; }, bad);
}

template <class Function>
KEEPIF_KERNEL(uncapped(tuning.count, runs_users_code<Function>))
count_kernel(const __grid_constant__ count_args args, const __grid_constant__ Function function) {
  constexpr bool guards = runs_users_code<Function>;
  __shared__ count_start start;
  __shared__ std::uint32_t totals[max_bins];
  if (thread_index() < max_bins) totals[thread_index()] = 0;
  launch<counter, guards> own(args.pass.memory, start, [&] { start.read<guards>(args); });
  admit_next_kernel();
  if (own.spare()) return;
  count_segment(args, start, function, totals);
  if (own.leave()) finish_count(args, start);
}

}  // namespace keepif::detail::gpu
