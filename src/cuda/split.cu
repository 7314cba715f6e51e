// The kernels of `split` that need no user code.
#include <keepif/detail/cuda/launch.hpp>
#include <keepif/detail/cuda/plan.cuh>
#include <keepif/detail/cuda/route.cuh>
#include <keepif/detail/cuda/slide.cuh>
#include <keepif/detail/cuda/tally.cuh>

#include "../key_width.hpp"
#include "block_start.cuh"
#include "kernels.hpp"

namespace keepif::detail::gpu {

namespace {

template <class Bits>
struct array_labels {
  const Bits* data;

  __device__ Bits operator()(std::int64_t row) const { return data[row]; }
};

// Completes a plan from the tally's mask, for the index maps.
struct mask_test {
  const std::uint32_t* mask;
  const split_summary* summary;
  void* arrays[1];
  static constexpr bool keep = true;

  __device__ bool operator()(void* const* /*inputs*/, std::int64_t row) const {
    const std::int64_t offset = row - summary->rows.begin;
    return (mask[offset / 32] >> offset % 32 & 1) != 0;
  }
};

// It lives in shared memory.
struct route_start : block_start {
  row_range rows;
  int rows_per_tile;
  std::uint32_t segment_tiles;
  bool fills;  // the outboxes; otherwise refill_kernel has

  __device__ void read(const split_common& split) {
    const split_summary& summary = *split.tallies.summary;
    const opening asked(*split.memory.state, split.tiles);
    const row_range found = summary.rows;
    const int each = summary.rows_per_tile;
    const std::uint32_t in_segment = summary.segment_tiles;
    const bool forgot = summary.forgot;
    *this = {asked.join(*split.memory.state, split.tiles, found.end - found.begin, each), found,
             each, in_segment, !forgot};
  }
};

// The labels may be a column. A tile reads its own before it posts, so none is overwritten yet.
__device__ void route_tile(const route_args& args, const route_start& start, std::uint32_t index) {
  __shared__ tile_routes routes;
  const split_common& split = args.split;
  const std::int64_t passed = std::int64_t{index} * start.rows_per_tile;
  const std::int64_t first = start.rows.begin + passed;
  const tile<true> rows(args.strips, split.tiles, first, start.rows.end, start.rows_per_tile);
  const thread_share share(rows.rows);
  const unsigned bits = share.load(split.memory.mask + passed / 32);
  routes.read(split, start.segment_tiles, index, rows.rows);
  if (routes.shift == 0 && routes.kept == rows.rows) return;

  // If the sort fits behind the first stage, that is loaded meanwhile.
  const stage part = rows.stage_from(0, args.strips.count);
  const int behind = rows.stage_offset() + args.strips.footprint(0, part.last, rows.full_rows);
  const bool fits = behind + (rows.rows - routes.kept) * route_sort_bytes <= rows.pool_bytes;
  if (fits) rows.load(part);
  list_by_mask(share, bits);
  if (start.fills && routes.kept < rows.rows) {
    const std::uint8_t* remembered =
        split.tallies.labels +
        (args.label_array != nullptr ? 0 : split.counts_of(index)[split.bins()]);
    sort_by_bin(rows, routes, split.bins(), fits ? behind : rows.stage_offset(),
                [&](int rank, int row) -> int {
                  if (args.label_array == nullptr) return remembered[rank];
                  return bin_of(label_at(args.label_array, args.label_bytes, first + row),
                                split.outboxes);
                });
  }

  if (!fits) rows.load(part);
  const int unmoved = routes.shift == 0 ? leading_kept(routes.kept) : 0;
  handshake peers{{split.memory.status, start.tag}, index, status::make(start.tag, false, 0)};
  peers.watch(uniform_tiles(start.rows_per_tile), passed - routes.shift, routes.kept);
  peers.exchange(part.last);
  slide(rows, part, args.strips.count, peers, start.fills ? split.bins() : 1,
        [&](int s, int i) -> run {
          if (i > 0) return routes.to_outbox(args, s, i - 1);
          return {unmoved, routes.kept - unmoved,
                  view_of(args.strips, s).from(first - routes.shift + unmoved)};
        });
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    route(const __grid_constant__ route_args args) {
  __shared__ route_start start;
  const split_common& split = args.split;
  [[maybe_unused]] const residence resident;
  open_block(args.strips, [&] { start.read(split); });
  if (start.blocks == 0) return;

  // No block reads a count: they all go by the summary.
  if (blockIdx.x == 0 && !start.failed && args.new_count.given()) {
    const split_summary& summary = *split.tallies.summary;
    if (thread_index() < split.outboxes) {
      summary.outboxes[thread_index()].count.store(summary.outboxes[thread_index()].new_rows);
    }
    if (is_leader()) args.new_count.store(summary.kept);
  }
  run_tiles(
      split.memory, start, args.strips.count > 0,
      [&](std::uint32_t index) { route_tile(args, start, index); }, [] {});
}

}  // namespace

const kernel<route_args> route_kernel = route;

cudaError_t tally_array(const input& labels, const tally_args& args, const launch& config) {
  return with_key_width(labels.bytes, [&](auto bits) {
    using Bits = decltype(bits);
    return launch_kernel(tally_kernel<array_labels<Bits>>, config, args,
                         array_labels<Bits>{static_cast<const Bits*>(labels.data)});
  });
}

cudaError_t plan_from_mask(const split_common& split, const bounds& table, const launch& config) {
  return launch_kernel(plan_kernel<mask_test>, config, plan_args{split.memory, table},
                       mask_test{split.memory.mask, split.tallies.summary, {}});
}

cudaError_t load_split_kernels() {
  return for_each_key_width([](auto bits) {
    return load_kernels(tally_kernel<array_labels<decltype(bits)>>, plan_kernel<mask_test>, route);
  });
}

}  // namespace keepif::detail::gpu
