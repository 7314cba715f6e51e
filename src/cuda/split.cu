// The kernels of `split` that need no user code.
#include <keepif/detail/cuda/launch.hpp>
#include <keepif/detail/cuda/plan.cuh>
#include <keepif/detail/cuda/route.cuh>
#include <keepif/detail/cuda/slide.cuh>
#include <keepif/detail/cuda/tally.cuh>

#include "../key_width.hpp"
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
struct route_start {
  row_range rows;
  std::uint64_t ticket;
  std::uint32_t tag;
  int blocks;  // 0 if this block is spare, or an error is recorded
  int rows_per_tile;
  bool fills;  // the outboxes; otherwise refill_kernel has

  __device__ void read(const split_common& split) {
    control& state = *split.memory.state;
    const split_summary& summary = *split.tallies.summary;
    const bool failed = has_failed(state);
    rows = summary.rows;
    rows_per_tile = summary.rows_per_tile;
    fills = !summary.forgot;
    blocks = failed ? 0 : players(split.tiles, rows.end - rows.begin);
    if (static_cast<int>(blockIdx.x) >= blocks) {
      blocks = 0;
      return;
    }
    ticket = draw_ticket(state);
    tag = current_tag(state);
  }
};

// The labels may be a column. A tile reads its own before it posts, so none is overwritten yet.
__device__ void route_tile(const route_args& args, const route_start& start, std::uint32_t index) {
  __shared__ tile_routes routes;
  const split_common& split = args.split;
  const std::int64_t passed = std::int64_t{index} * start.rows_per_tile;
  const std::int64_t first = start.rows.begin + passed;
  const tile<true> rows(args.strips, split.tiles, first, start.rows.end, start.rows_per_tile);
  routes.read(split, index, rows.rows);
  if (routes.shift == 0 && routes.kept == rows.rows) return;

  list_by_mask(rows, split.memory.mask + passed / 32);
  if (start.fills && routes.kept < rows.rows) {
    const std::uint8_t* remembered =
        split.tallies.labels +
        (args.label_array != nullptr ? 0 : split.counts_of(index)[split.bins()]);
    sort_by_bin(rows, routes, split.bins(), [&](int rank, int row) -> int {
      if (args.label_array == nullptr) return remembered[rank];
      return bin_of(label_at(args.label_array, args.label_bytes, first + row), split.outboxes);
    });
  }

  const stage part = rows.stage_from(0, args.strips.count);
  rows.load(part);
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
  if (blockIdx.x == 0 && args.new_count.given()) {
    const split_summary& summary = *split.tallies.summary;
    if (thread_index() < split.outboxes) {
      summary.outboxes[thread_index()].count.store(summary.outboxes[thread_index()].new_rows);
    }
    if (is_leader()) args.new_count.store(summary.kept);
  }
  const std::int64_t rows = args.strips.count > 0 ? start.rows.end - start.rows.begin : 0;
  for (auto index = static_cast<std::uint32_t>(start.ticket);
       std::int64_t{index} * start.rows_per_tile < rows;
       index = static_cast<std::uint32_t>(next_ticket(*split.memory.state))) {
    route_tile(args, start, index);
  }
  leave_when_finished(split.memory, start.tag, start.blocks, 0, [](std::int64_t /*sum*/) {});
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
