// The first pass of `split`: reads every label, counts the rows that each tile sends to each bin,
// and checks that they fit. As in the plan, a block takes one segment and waits for no other.
#pragma once

#include <cub/warp/warp_scan.cuh>

#include <cstdint>

#include <keepif/detail/cuda/copy.cuh>
#include <keepif/detail/cuda/protocol.cuh>
#include <keepif/detail/cuda/split_args.hpp>

namespace keepif::detail::gpu {

struct tally_start {
  row_range rows;
  int rows_per_tile;
  std::uint32_t tiles;
  std::uint32_t segment_tiles;
  int segments;  // 0 after an error
};

__device__ inline tally_start start_tally(const tally_args& args) {
  row_range rows{};
  if (!read_rows(*args.split.memory.state, args.table, rows)) return {};
  const int rows_per_tile = level_tile_rows(args.split.tiles, rows.end - rows.begin);
  const auto tiles =
      static_cast<std::uint32_t>(divide_up<std::int64_t>(rows.end - rows.begin, rows_per_tile));
  const std::uint32_t segment_tiles = divide_up(max(tiles, 1U), gridDim.x);
  return {rows, rows_per_tile, tiles, segment_tiles,
          static_cast<int>(divide_up(max(tiles, 1U), segment_tiles))};
}

// A block's running totals.
struct tally_totals {
  std::uint32_t rows[max_bins];
  unsigned long long bad_row;
  std::uint8_t bins[max_tile_rows];  // of the current tile's rows that leave
  std::uint64_t labels_at;
};

struct bad_label {
  std::int64_t row;
  std::int64_t label;
};

// Labels a warp's rows of a tile. Lane j gets the j-th word of bits for the rows that leave.
template <class Labels>
__device__ unsigned label_rows(const tally_args& args, const Labels& labels, std::int64_t first,
                               const warp_share& share, tally_totals& totals, bad_label& bad) {
  using label = decltype(as_label(labels(first)));
  constexpr int unroll = tuning::label_unroll;
  const int outboxes = args.split.outboxes;
  std::uint32_t* counts = settled_shared(totals.rows);
  unsigned word = 0;
#pragma unroll 1
  for (int j = 0; j < share.words; j += unroll) {
    const std::int64_t row = first + share.row(j);
    std::uint8_t* bins = settled_shared(totals.bins + share.row(j));
    label found[unroll];
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      found[k] = j + k < share.thread_rows ? as_label(labels(row + k * 32)) : label{stay};
    }
    bool all_good = true;
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      const bool leaves = found[k] != stay;
      const unsigned ballot = __ballot_sync(all_lanes, leaves);
      if (lane_index() - j == k) word = ballot;
      all_good = all_good && is_good_label(found[k], outboxes);
      const int bin = bin_of_good(found[k], outboxes);
      if (leaves) atomicAdd(counts + bin, 1);
      if (leaves && args.remember) bins[k * 32] = static_cast<std::uint8_t>(bin);
    }
    if (all_good) continue;
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      if (!is_good_label(found[k], outboxes) && row + k * 32 < bad.row)
        bad = {row + k * 32, found[k]};
    }
  }
  return word;
}

// Copies the bins of a tile's rows that leave to the workspace, in order, if they fit.
__device__ inline void remember_labels(const split_common& split, std::uint32_t tile,
                                       const warp_share& share, unsigned leaving,
                                       tally_totals& totals) {
  const tile_count count = count_bits(leaving);
  if (is_leader()) {
    totals.labels_at =
        atomic(split.memory.state->tally).fetch_add(count.total, cuda::memory_order_relaxed);
    split.counts_of(tile)[split.bins()] = static_cast<std::uint32_t>(totals.labels_at);
  }
  __syncthreads();
  if (static_cast<std::int64_t>(totals.labels_at) + count.total > split.tallies.label_slots) return;
  std::uint8_t* out = split.tallies.labels + totals.labels_at + count.before_warp +
                      warp_sum_before(__popc(leaving));
  for (; leaving != 0; leaving &= leaving - 1) {
    *out++ = totals.bins[share.first + lane_index() * 32 + __ffs(static_cast<int>(leaving)) - 1];
  }
}

template <class Labels>
__device__ void tally_tile(const tally_args& args, const tally_start& start, const Labels& labels,
                           std::uint32_t tile, tally_totals& totals, bad_label& bad) {
  const split_common& split = args.split;
  const std::int64_t passed = std::int64_t{tile} * start.rows_per_tile;
  const std::int64_t first = start.rows.begin + passed;
  const int rows = rows_in_tile(first, start.rows.end, start.rows_per_tile);
  const warp_share share(rows);
  const unsigned leaving = label_rows(args, labels, first, share, totals, bad);
  const int word_row = share.first + lane_index() * 32;
  if (lane_index() < share.words && word_row < rows) {
    split.memory.mask[(passed + word_row) / 32] = ~leaving & low_bits(rows - word_row);
  }
  if (args.remember) remember_labels(split, tile, share, leaving, totals);
  __syncthreads();
  if (thread_index() < split.bins())
    split.counts_of(tile)[thread_index()] = totals.rows[thread_index()];
  __syncthreads();  // before the next tile adds to the totals
}

// Turns the segments' totals into their starts, and writes the summary or records an error.
__device__ inline void finish_tally(const tally_args& args, const tally_start& start) {
  using scan = cub::WarpScan<std::int64_t>;
  __shared__ scan::TempStorage storage[warps];
  __shared__ std::int64_t totals[max_bins];
  __shared__ int bad_segment;
  __shared__ int bad_outbox;
  const split_common& split = args.split;
  segment_tally* segments = split.tallies.segments;
  split_summary& summary = *split.tallies.summary;
  if (thread_index() == 0) {
    bad_segment = start.segments;
    bad_outbox = split.outboxes;
  }
  // These loads share a trip to memory with the first totals.
  const int outbox = thread_index();
  const std::int64_t old_rows = outbox < split.outboxes ? args.outboxes[outbox].count.load() : 0;
  std::int64_t bad_rows[divide_up(max_tally_segments, threads)];
#pragma unroll
  for (int i = 0; i * threads < max_tally_segments; ++i) {
    const int s = i * threads + thread_index();
    bad_rows[i] = s < start.segments ? segments[s].bad_row : start.rows.end;
  }
  const auto labels_used = static_cast<std::int64_t>(split.memory.state->tally);

  constexpr int items = max_tally_segments / 32;
  for (int bin = warp_index(); bin < split.bins(); bin += warps) {
    const int first = lane_index() * items;
    std::uint32_t rows[items];
    std::int64_t sum = 0;
#pragma unroll
    for (int i = 0; i < items; ++i) {
      rows[i] = first + i < start.segments ? segments[first + i].rows[bin] : 0;
      sum += rows[i];
    }
    scan(storage[warp_index()]).ExclusiveSum(sum, sum);
#pragma unroll
    for (int i = 0; i < items; ++i) {
      if (first + i < start.segments) segments[first + i].rows[bin] = sum;
      sum += rows[i];
    }
    if (lane_index() == 31) totals[bin] = sum;
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i * threads < max_tally_segments; ++i) {
    if (bad_rows[i] != start.rows.end) atomicMin(&bad_segment, i * threads + thread_index());
  }
  failure outbox_error;
  if (outbox < split.outboxes) {
    summary.outboxes[outbox] = {args.outboxes[outbox].count, old_rows, old_rows + totals[outbox]};
    outbox_error = args.outboxes[outbox].check(old_rows, outbox, totals[outbox]);
    if (outbox_error) atomicMin(&bad_outbox, outbox);
  }
  __syncthreads();

  control& state = *split.memory.state;
  if (bad_segment == start.segments && outbox_error && thread_index() == bad_outbox) {
    latch(state, outbox_error);
  }
  if (thread_index() != 0) return;
  if (bad_segment != start.segments) {
    const segment_tally& bad = segments[bad_segment];
    latch(state, {errc::bad_label, bad.bad_row, bad.bad_label, split.outboxes});
  }
  summary.rows = start.rows;
  summary.kept = start.rows.end;
  for (int bin = 0; bin < split.bins(); ++bin) summary.kept -= totals[bin];
  summary.rows_per_tile = start.rows_per_tile;
  summary.segment_tiles = start.segment_tiles;
  summary.forgot = labels_used > split.tallies.label_slots;
  state.tally = 0;
}

template <class Labels>
static __global__ void __launch_bounds__(threads, 4)
    tally_kernel(const __grid_constant__ tally_args args, const __grid_constant__ Labels labels) {
  __shared__ tally_start start;
  __shared__ tally_totals totals;
  [[maybe_unused]] const residence resident;
  await_earlier_kernels();
  admit_next_kernel();
  if (thread_index() < max_bins) totals.rows[thread_index()] = 0;
  if (thread_index() == 0) {
    start = start_tally(args);
    totals.bad_row = start.rows.end;
  }
  __syncthreads();
  if (static_cast<int>(blockIdx.x) >= start.segments) return;

  bad_label bad{start.rows.end, 0};
  const std::uint32_t first = blockIdx.x * start.segment_tiles;
  for (std::uint32_t tile = first; tile < min(first + start.segment_tiles, start.tiles); ++tile) {
    tally_tile(args, start, labels, tile, totals, bad);
  }

  if (bad.row != start.rows.end) atomicMin(&totals.bad_row, bad.row);
  __syncthreads();
  segment_tally& segment = args.split.tallies.segments[blockIdx.x];
  if (thread_index() < args.split.bins())
    segment.rows[thread_index()] = totals.rows[thread_index()];
  if (thread_index() == 0) segment.bad_row = static_cast<std::int64_t>(totals.bad_row);
  if (bad.row != start.rows.end && bad.row == static_cast<std::int64_t>(totals.bad_row)) {
    segment.bad_label = bad.label;
  }
  if (finishes_last(*args.split.memory.state, start.segments)) finish_tally(args, start);
}

}  // namespace keepif::detail::gpu
