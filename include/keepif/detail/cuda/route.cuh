// The second pass of `split`: lists a tile's rows bin by bin, from the tally's mask and counts.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/protocol.cuh>
#include <keepif/detail/cuda/split_args.hpp>
#include <keepif/detail/cuda/tile.cuh>

namespace keepif::detail::gpu {

// Where a tile's rows go. It lives in shared memory.
struct tile_routes {
  std::int64_t earlier[max_bins];  // rows that earlier tiles put in each bin
  std::int64_t to[max_outboxes];   // where this tile's go
  int rows[max_bins];
  int from[max_bins];  // in the list
  std::int64_t shift;  // rows that left earlier tiles
  int kept;
  int cursors[warps][max_bins];

  // Every thread calls this; it ends with a barrier.
  __device__ void read(const split_common& split, std::uint32_t segment_tiles, std::uint32_t tile,
                       int tile_rows) {
    const std::uint32_t segment = tile / segment_tiles;
    if (const int bin = thread_index(); bin < split.bins()) {
      const std::uint32_t before =
          tile == segment * segment_tiles ? 0 : split.counts_of(tile - 1)[bin];
      rows[bin] = static_cast<int>(split.counts_of(tile)[bin] - before);
      earlier[bin] = split.tallies.segments[segment].rows[bin] + before;
      if (bin < split.outboxes)
        to[bin] = split.tallies.summary->outboxes[bin].old_rows + earlier[bin];
    }
    for (int bin = lane_index(); bin < split.bins(); bin += 32) cursors[warp_index()][bin] = 0;
    __syncthreads();
    if (thread_index() == 0) {
      std::int64_t left_earlier = 0;
      int end = tile_rows;
      for (int bin = split.bins() - 1; bin >= 0; --bin) {
        left_earlier += earlier[bin];
        end -= rows[bin];
        from[bin] = end;
      }
      shift = left_earlier;
      kept = end;
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ run to_outbox(const route_args& args, int strip, int outbox) const {
    const view target{args.targets[strip * args.split.outboxes + outbox],
                      args.strips.at[strip].pitch};
    return {from[outbox], rows[outbox], target.from(to[outbox])};
  }
};

static_assert(sizeof(tile_routes) <= route_static_bytes);

// Lists the rows that stay, then those that leave. Every thread calls this; it ends with a barrier.
__device__ inline void list_by_mask(thread_share share, unsigned bits) {
  const tile_count count = count_bits(bits);
  share.list(bits, count.before_warp, count.total, true);
  __syncthreads();
}

// Sorts the listed rows that leave by bin, stably; bin_at(i, row) is that of the i-th of them.
// It works in the pool from byte `room`. Returns false, in every thread, if the bins disagree with
// the tally.
template <class BinAt>
__device__ bool sort_by_bin(const tile<true>& rows, tile_routes& routes, int bins, int room,
                            BinAt bin_at) {
  auto* entries = reinterpret_cast<std::uint32_t*>(pool() + room);
  const warp_share share(rows.rows - routes.kept);
  int* cursors = routes.cursors[warp_index()];
#pragma unroll 8
  for (int j = 0; j < share.thread_rows; ++j) {
    const int row = tile_list()[routes.kept + share.row(j)];
    const auto bin = static_cast<std::uint16_t>(bin_at(share.row(j), row));
    entries[share.row(j)] = std::uint32_t{bin} << 16 | row;
    if (bin < bins) atomicAdd(&cursors[bin], 1);
  }
  __syncthreads();

  bool agrees = true;
  if (const int bin = thread_index(); bin < bins) {
    int at = routes.from[bin];
    for (auto& of_warp : routes.cursors) {
      const int counted = of_warp[bin];
      of_warp[bin] = at;
      at += counted;
    }
    agrees = at == routes.from[bin] + routes.rows[bin];
  }
  if (__syncthreads_and(agrees) == 0) return false;

  for (int j = 0; j < share.words; ++j) {
    const bool present = j < share.thread_rows;
    const std::uint32_t entry = present ? entries[share.row(j)] : ~0U;
    const unsigned same = __match_any_sync(all_lanes, entry >> 16);
    const int at = present ? cursors[entry >> 16] + lanes_before(same) : 0;
    __syncwarp();
    if (present) {
      tile_list()[at] = static_cast<std::uint16_t>(entry);
      if (same >> lane_index() == 1) cursors[entry >> 16] = at + 1;
    }
    __syncwarp();
  }
  __syncthreads();
  return true;
}

// Fills the outboxes when the tally could not remember all of a callable's labels. It runs before
// any row moves, so the callable still sees the table as it was.
template <class Labels>
static __global__ void __launch_bounds__(threads, 4)
    refill_kernel(const __grid_constant__ route_args args, const __grid_constant__ Labels labels) {
  __shared__ tile_routes routes;
  const split_common& split = args.split;
  const split_summary& summary = *split.tallies.summary;
  await_earlier_kernels();
  const bool needed = thread_index() == 0 && !has_failed(*split.memory.state) && summary.forgot;
  if (__syncthreads_or(needed) == 0) return;

  for (std::uint32_t index = blockIdx.x;; index += gridDim.x) {
    const std::int64_t passed = std::int64_t{index} * summary.rows_per_tile;
    const std::int64_t first = summary.rows.begin + passed;
    if (first >= summary.rows.end) return;
    const tile<true> rows(args.strips, split.tiles, first, summary.rows.end, summary.rows_per_tile);
    __syncthreads();  // the last tile has finished with `routes`
    routes.read(split, summary.segment_tiles, index, rows.rows);
    const thread_share share(rows.rows);
    list_by_mask(share, share.load(split.memory.mask + passed / 32));
    if (!sort_by_bin(rows, routes, split.bins(), rows.stage_offset(), [&](int /*rank*/, int row) {
          return bin_of(as_label(labels(first + row)), split.outboxes);
        })) {
      if (thread_index() == 0) latch(*split.memory.state, {errc::bad_label, -1, 0, split.outboxes});
      return;
    }
    for (int done = 0; done < args.strips.count && routes.kept < rows.rows;) {
      const stage part = rows.stage_from(done, args.strips.count);
      rows.load(part);
      await_staging();
      __syncthreads();
      rows.store(part, split.bins(),
                 [&](int s, int i) { return i == 0 ? run{} : routes.to_outbox(args, s, i - 1); });
      __syncthreads();
      done = part.last;
    }
  }
}

}  // namespace keepif::detail::gpu
