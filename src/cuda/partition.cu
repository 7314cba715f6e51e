// Stable partition by a plan. The larger side slides within the table; the smaller is spilled and
// copied back. A round does that for as many strips as the spill area holds.
//
// Only the device knows how many rounds there are, so all run in one launch. Tickets go through
// the phases in order (slide, copy back, slide, ...), and a phase waits until all earlier ones have
// finished, which `tally` counts.
#include "copy_tile.cuh"
#include "kernels.hpp"
#include "planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

// It lives in shared memory.
struct schedule {
  sliding side;
  std::int64_t spilled;      // rows
  std::int64_t spilled_to;   // the row where they belong
  int copy_rows;             // in a tile of the copy back
  std::uint32_t copy_tiles;  // 0 if the table is already in order

  __device__ void make(const partition_args& args, const planned_start& start) {
    const std::int64_t kept = start.plan.kept - start.plan.first_dropped;
    const bool forwards = start.dropped() <= kept;
    side = forwards ? sliding::kept_forwards : sliding::dropped_backwards;
    spilled = forwards ? start.dropped() : kept;
    spilled_to = forwards ? start.plan.kept : start.plan.first_dropped;
    copy_rows = tile_rows(args.move.tiles, spilled);
    copy_tiles = static_cast<std::uint32_t>(divide_up<std::uint64_t>(spilled, copy_rows));
  }
};

// Thread 0 waits; a barrier must follow.
__device__ void await_tickets(control& state, std::uint64_t finished) {
  if (thread_index() != 0 || finished == 0) return;
  while (atomic(state.tally).load(cuda::memory_order_acquire) < finished) __nanosleep(100);
}

__device__ void run_rounds(const partition_args& args, const planned_start& start,
                           const schedule& work) {
  const strip_list& strips = args.move.strips;
  control& state = *args.move.memory.state;
  const auto round_from = [&](int first) {
    return stage{first, strips.fit(first, strips.count, work.spilled, args.spill_bytes)};
  };
  stage round = round_from(0);
  std::uint64_t round_ticket = 0;  // the round's first
  const auto spill = [&](int s) {
    const std::int64_t at = strips.footprint(round.first, s, work.spilled) & -line_bytes;
    return view{args.spill + at, static_cast<std::uint32_t>(strips.bytes(s))};
  };

  for (std::uint64_t ticket = start.ticket;; ticket = next_ticket(state)) {
    while (ticket - round_ticket >= std::uint64_t{start.tiles} + work.copy_tiles) {
      if (round.last == strips.count) return;
      round = round_from(round.last);
      round_ticket += std::uint64_t{start.tiles} + work.copy_tiles;
    }
    const auto item = static_cast<std::uint32_t>(ticket - round_ticket);
    if (item < start.tiles) {
      const bool forwards = work.side == sliding::kept_forwards;
      move_tile(args.move, start, forwards ? item : start.tiles - 1 - item, round, work.side, spill,
                [&] { await_tickets(state, round_ticket); });
    } else {
      const std::int64_t first = std::int64_t{item - start.tiles} * work.copy_rows;
      await_tickets(state, round_ticket + start.tiles);
      copy_tile(
          make_tile<true>(strips, args.move.tiles, first, work.spilled, work.copy_rows), round,
          [&](int s) { return spill(s).from(first); },
          [&](int s) { return view_of(strips, s).from(work.spilled_to + first); });
    }
    __syncthreads();
    if (is_leader()) atomic(state.tally).fetch_add(1, cuda::memory_order_release);
  }
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    partition(const __grid_constant__ partition_args args) {
  __shared__ planned_start start;
  __shared__ schedule work;
  if (thread_index() == 0) {
    start.read(args.move);
    if (start.blocks != 0) work.make(args, start);
  }
  __syncthreads();
  if (start.blocks == 0) return;
  if (work.copy_tiles > 0 && args.move.strips.count > 0) run_rounds(args, start, work);
  leave_when_finished(args.move.memory, start.tag, start.blocks, 0, [&](std::int64_t /*sum*/) {
    args.move.memory.state->tally = 0;
    if (!args.move.new_count.given()) return;
    args.move.new_count.store(start.plan.kept);
    if (args.dropped.given()) args.dropped.store(start.dropped());
  });
}

}  // namespace

const kernel<partition_args> partition_kernel = partition;

}  // namespace keepif::detail::gpu
