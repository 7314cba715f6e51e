// Stable compaction by a plan, with or without an outbox for the dropped rows.
#include <keepif/detail/cuda/pull.cuh>

#include "kernels.hpp"
#include "planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

__device__ void slide_tile(const move_args& args, const planned_start& start, std::uint32_t index) {
  planned_tile tile(args, start, index);
  const stage part = tile.load(0, args.strips.count);
  tile.read_plan(planned_tile::listing::kept);
  // A tile that keeps nothing reads no more, and says that it has read everything.
  const bool empty = tile.kept.rows == 0;
  tile.move(part, empty ? part.last : args.strips.count, tile.kept, 1,
            [](int /*strip*/) { return run{}; });
  if (empty) tile.peers.post(args.strips.count);
}

// This tile is a run of rows of the result. The kept rows that it overwrites are no more than its
// own, and rank no later, so they too belong to two tiles at most.
__device__ void pull_tile(const move_args& args, const planned_start& start, std::uint32_t index) {
  const plan_reader reader{args.memory, start.plan};
  const std::int64_t to = start.first + std::int64_t{index} * start.rows_per_tile;
  const int rows = rows_in_tile(to, start.plan.kept, start.rows_per_tile);
  handshake peers{{args.memory.status, start.tag}, index, status::make(start.tag, false, 0)};
  if (thread_index() < 2) {
    const std::int64_t overwritten = reader.destination(to);
    peers.watch(uniform_tiles(start.rows_per_tile), overwritten - start.first,
                static_cast<int>(reader.destination(to + rows) - overwritten));
  }
  auto* sources = reinterpret_cast<std::int64_t*>(pool());
  for (int i = thread_index(); i < rows; i += threads) sources[i] = reader.select(true, to + i);
  pull(args.strips, {0, rows, to, start.rows_per_tile * 8, args.tiles.pool_bytes}, peers,
       [&](int i) { return sources[i]; });
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    compact(const __grid_constant__ compact_args args) {
  __shared__ planned_start start;
  const move_args& move = args.move;
  [[maybe_unused]] const residence resident;
  open_block(move.strips, [&] { start.read(move, args.pull_rows); });
  if (start.blocks == 0) return;
  run_tiles(
      move.memory, start, move.strips.count > 0,
      [&](std::uint32_t index) {
        start.pulls ? pull_tile(move, start, index) : slide_tile(move, start, index);
      },
      [&] {
        if (move.new_count.given()) move.new_count.store(start.plan.kept);
      });
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    extract(const __grid_constant__ extract_args args) {
  __shared__ planned_start start;
  __shared__ std::int64_t outbox_rows;
  [[maybe_unused]] const residence resident;
  open_block(args.move.strips, [&] {
    const std::int64_t rows = args.outbox.size.count.load();
    start.read(args.move);
    outbox_rows = rows;
  });
  if (start.blocks == 0) return;

  const auto check = [&] { return args.outbox.size.check(outbox_rows, 0, start.dropped()); };
  run_tiles(
      args.move.memory, start, args.move.strips.count > 0 && !check(),
      [&](std::uint32_t index) {
        planned_tile tile(args.move, start, index);
        const stage part = tile.load(0, args.move.strips.count);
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

const kernel<compact_args> compact_kernel = compact;
const kernel<extract_args> extract_kernel = extract;

}  // namespace keepif::detail::gpu
