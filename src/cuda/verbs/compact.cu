// Stable compaction: by a sweep if it can be, and otherwise by a plan.
#include <keepif/detail/cuda/tile/pull.cuh>

#include "cuda/planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

struct compact_args {
  move_args move;
  int pull_rows;  // the most in a tile of kept rows
};

__device__ void slide_tile(const move_args& args, const move_start& start, std::uint32_t index) {
  planned_tile tile(args, start, index);
  const stage part = tile.load(0, args.strips.count);
  tile.read_plan(planned_tile::listing::kept);
  // A tile that keeps nothing reads no more, and says that it has read everything.
  const bool empty = tile.kept.rows == 0;
  tile.move(part, empty ? part.last : args.strips.count, tile.kept, 1,
            [](int /*strip*/) { return run{}; });
  if (empty) tile.peers.post(args.strips.count);
}

// Here a tile is adjacent rows of the result. The kept rows that it overwrites are no more than its
// own, and rank no later, so they too belong to two tiles at most.
__device__ void pull_tile(const move_args& args, const move_start& start, std::uint32_t index) {
  const plan_reader reader{args.memory, start.summary};
  const std::int64_t to = start.first_of(index);
  const int rows = rows_in_tile(to, start.summary.kept, start.rows_per_tile);
  handshake peers{{args.memory.status, start.tag}, index};
  if (thread_index() < 2) {
    const std::int64_t overwritten = reader.destination(to);
    peers.watch(uniform_tiles(start.rows_per_tile), overwritten - start.first,
                static_cast<int>(reader.destination(to + rows) - overwritten));
  }
  auto* sources = reinterpret_cast<std::int64_t*>(pool());
  for (int i = thread_index(); i < rows; i += mover::threads) {
    sources[i] = reader.select(true, to + i);
  }
  pull(args.strips, {0, rows, to, start.rows_per_tile * 8, args.tiles.pool_bytes}, peers,
       [&](int i) { return sources[i]; });
}

KEEPIF_KERNEL(tuning.move) compact_rows(const __grid_constant__ compact_args args) {
  __shared__ move_start start;
  __shared__ bool pulls;  // so few rows are kept that the tiles are cut from those alone
  const move_args& move = args.move;
  const auto choose = [&](const pass_summary& plan) {
    const std::int64_t kept = plan.kept - plan.first_dropped;
    const bool sparse = move.tiles.is_sparse(kept, plan.rows.end - plan.first_dropped);
    pulls = sparse;
    return sparse ? moving_rows{plan.first_dropped, kept, max(args.pull_rows, 1)}
                  : from_first_drop{}(plan);
  };
  launch<mover> own(
      move.memory, start, [&] { start.read(move.memory, move.tiles, choose); }, warm(move.strips));
  move_tiles(own, start, [&](std::uint32_t index) {
    if (index == 0 && mover::is_leader()) own.note(pulls ? path::pull : path::slide);
    pulls ? pull_tile(move, start, index) : slide_tile(move, start, index);
  });
}

const library_kernel compact_kernel(compact_rows, tuning.move);

}  // namespace

void device_backend::compact(const job& j, const selection& selector) {
  const profiler_scope scope("keepif::compact");
  if (try_sweep(j, selector, true)) return;
  plan(j, selector);
  const budget room = budget_of(compact_kernel);
  compact_args args;
  // A kept row's place in the table takes 8 bytes on chip, where the list takes 2.
  args.pull_rows = std::min(rows_that_fit(room.pool_bytes, j.table.widest() + 6), tuning.pull_rows);
  const bool can_pull = args.pull_rows >= room.shortest_tile(j.table);
  const int sparse = can_pull ? sparse_fraction(j.table, tuning.select_bytes) : 0;
  for_each_move(compact_kernel, j.table, args.move, [&](const strip_origin* /*origins*/) {
    args.move.tiles.sparse_fraction = sparse;
    run(compact_kernel, grid_of(args.move.tiles, j.stream), &args);
  });
  write_maps(j, arrangement::stable);
}

}  // namespace keepif::detail::gpu
