// Stable compaction by a plan, with or without an outbox for the dropped rows.
#include "kernels.hpp"
#include "planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

template <class Aside>
__device__ void move_all_tiles(const move_args& args, const planned_start& start, Aside aside) {
  for (std::uint64_t ticket = start.ticket; ticket < start.tiles;
       ticket = next_ticket(*args.memory.state)) {
    move_tile(args, start, static_cast<std::uint32_t>(ticket), {0, args.strips.count},
              sliding::kept_forwards, aside, [] {});
    if (start.tiles <= static_cast<std::uint32_t>(start.blocks)) break;  // no ticket is left
  }
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    compact(const __grid_constant__ move_args args) {
  __shared__ planned_start start;
  if (thread_index() == 0) start.read(args);
  __syncthreads();
  if (start.blocks == 0) return;
  if (args.strips.count > 0) move_all_tiles(args, start, nothing_aside{});
  leave_when_finished(args.memory, start.tag, start.blocks, 0, [&](std::int64_t /*sum*/) {
    if (args.new_count.given()) args.new_count.store(start.plan.kept);
  });
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    extract(const __grid_constant__ extract_args args) {
  __shared__ planned_start start;
  __shared__ std::int64_t outbox_rows;
  if (thread_index() == 0) start.read(args.move);
  if (is_leader()) outbox_rows = args.outbox.size.count.load();
  __syncthreads();
  if (start.blocks == 0) return;

  const auto check = [&] { return args.outbox.size.check(outbox_rows, 0, start.dropped()); };
  if (!check() && args.move.strips.count > 0) {
    move_all_tiles(args.move, start, [&](int s) {
      return view{args.outbox.data[s], args.move.strips.at[s].pitch}.from(outbox_rows);
    });
  }
  leave_when_finished(args.move.memory, start.tag, start.blocks, 0, [&](std::int64_t /*sum*/) {
    if (const failure bad = check()) {
      latch(*args.move.memory.state, bad);
    } else if (args.move.new_count.given()) {
      args.move.new_count.store(start.plan.kept);
      args.outbox.size.count.store(outbox_rows + start.dropped());
    }
  });
}

}  // namespace

const kernel<move_args> compact_kernel = compact;
const kernel<extract_args> extract_kernel = extract;

}  // namespace keepif::detail::gpu
