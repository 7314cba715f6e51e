// Stable compaction by a plan, with or without an outbox for the dropped rows.
#include "kernels.hpp"
#include "planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

// Calls body(tile, its first stage) for each tile that this block draws, with the stage loading.
// The last block out calls commit().
template <class Body, class Commit>
__device__ void run_tiles(const move_args& args, const planned_start& start, bool any, Body body,
                          Commit commit) {
  const bool one_wave = start.tiles <= static_cast<std::uint32_t>(start.blocks);
  const auto commit_unless_failed = [&](std::int64_t /*sum*/) {
    if (!start.failed) commit();
  };
  // With no more tickets to draw, a block can leave at once, which hides the commit.
  const bool leaves_early = one_wave && start.tag != last_tag;
  if (leaves_early && in_leading_warp()) {
    if (is_leader()) release_fence();
    leave(args.memory, start.tag, start.blocks, 0, commit_unless_failed);
  }
  for (std::uint64_t ticket = start.ticket; any && args.strips.count > 0 && ticket < start.tiles;
       ticket = next_ticket(*args.memory.state)) {
    planned_tile tile(args, start, static_cast<std::uint32_t>(ticket));
    const stage part = tile.rows.stage_from(0, args.strips.count);
    tile.rows.load(part);
    body(tile, part);
    if (one_wave) break;
  }
  if (!leaves_early)
    leave_when_finished(args.memory, start.tag, start.blocks, 0, commit_unless_failed);
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    compact(const __grid_constant__ move_args args) {
  __shared__ planned_start start;
  open_block(args.strips, [&] { start.read(args); });
  if (start.blocks == 0) return;
  run_tiles(
      args, start, true,
      [&](planned_tile& tile, const stage& part) {
        tile.read_plan(planned_tile::listing::kept);
        // A tile that keeps nothing reads no more, and says that it has read everything.
        const bool empty = tile.kept.rows == 0;
        tile.move(part, empty ? part.last : args.strips.count, tile.kept, 1,
                  [](int /*strip*/) { return run{}; });
        if (empty) tile.peers.post(args.strips.count);
      },
      [&] {
        if (args.new_count.given()) args.new_count.store(start.plan.kept);
      });
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    extract(const __grid_constant__ extract_args args) {
  __shared__ planned_start start;
  __shared__ std::int64_t outbox_rows;
  open_block(args.move.strips, [&] {
    const std::int64_t rows = args.outbox.size.count.load();
    start.read(args.move);
    outbox_rows = rows;
  });
  if (start.blocks == 0) return;

  const auto check = [&] { return args.outbox.size.check(outbox_rows, 0, start.dropped()); };
  run_tiles(
      args.move, start, !check(),
      [&](planned_tile& tile, const stage& part) {
        tile.read_plan(planned_tile::listing::both);
        tile.move(part, args.move.strips.count, tile.kept, 2, [&](int s) {
          const view outbox{args.outbox.data[s], args.move.strips.at[s].pitch};
          return run{tile.dropped.from, tile.dropped.rows,
                     outbox.from(outbox_rows + tile.dropped.rank)};
        });
      },
      [&] {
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
