// Stable compaction: by a sweep if it can be, and otherwise by a plan.
#include <keepif/detail/cuda/tile/pull.cuh>

#include "cuda/planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

// A pulled tile lists its rows by their places in the table.
constexpr int pull_entry_bytes = 8;

struct compact_args {
  move_args move;
  int pull_rows;  // the most in a tile of kept rows
};

template <bool Wide>
__device__ void slide_tile(const move_args& args, const move_start<Wide>& start) {
  planned_tile<Wide> tile(args, start);
  const auto [first, last] = start.item.strips;
  const stage part = tile.load(first, last);
  tile.read_plan(listing::kept);
  // A tile that keeps nothing reads no more, and says that it has read everything.
  const bool empty = tile.kept.rows == 0;
  tile.move(part, empty ? part.last : last, tile.kept, 1, [](int /*strip*/) { return run{}; });
  if (empty) tile.peers.post(last);
}

// Here a tile is adjacent rows of the result. The kept rows that it overwrites are no more than its
// own, and rank no later, so they too belong to two tiles at most.
template <bool Wide>
__device__ void pull_tile(const move_args& args, const move_start<Wide>& start) {
  const plan_reader reader{args.memory, start.summary};
  const std::int64_t to = start.first_row();
  const int rows = rows_in_tile(to, start.summary.kept, start.rows_per_tile);
  handshake peers = start.peers(args);
  if (thread_index() < 2) {
    const std::int64_t overwritten = reader.destination(to);
    peers.watch(uniform_tiles(start.rows_per_tile), overwritten - start.first,
                static_cast<int>(reader.destination(to + rows) - overwritten));
  }
  auto* sources = reinterpret_cast<std::int64_t*>(pool());
  for (int i = thread_index(); i < rows; i += mover::threads) {
    sources[i] = reader.select(true, to + i);
  }
  pull<Wide>(args.strips,
             {start.item.strips, rows, to, start.rows_per_tile * pull_entry_bytes,
              args.tiles.pool_bytes, start.item.shift()},
             peers, [&](int i) { return sources[i]; });
}

template <bool Wide>
KEEPIF_KERNEL(tuning.move)
compact_rows(const __grid_constant__ compact_args args) {
  __shared__ move_start<Wide> start;
  __shared__ bool pulls;  // so few rows are kept that the tiles are cut from those alone
  const move_args& move = args.move;
  const auto choose = [&](const pass_summary& plan) {
    const std::int64_t kept = plan.kept - plan.first_dropped;
    const bool sparse = move.tiles.is_sparse(kept, plan.rows.end - plan.first_dropped);
    pulls = sparse;
    if (!sparse) return from_first_drop{}(plan);
    // Pulling is slow for each row, so it pays to spread even a few over all blocks.
    const auto few = static_cast<int>(min(kept, std::int64_t{move.tiles.blocks} * args.pull_rows));
    return moving_rows{plan.first_dropped, kept, rows_for_each(max(few, 1), move.tiles.blocks)};
  };
  launch<mover> own(move.memory, start, [&] { start.read(move, choose); }, warm(move));
  move_items(own, move, start, [&] {
    if (start.item.tile == 0 && mover::is_leader()) own.note(pulls ? path::pull : path::slide);
    pulls ? pull_tile(move, start) : slide_tile(move, start);
  });
}

const move_kernel compact_kernel{{compact_rows<false>, tuning.move},
                                 {compact_rows<true>, tuning.move}};

}  // namespace

void device_backend::compact(const job& j, const selection& selector) {
  const profiler_scope scope("keepif::compact");
  if (try_sweep(j, selector, true)) return;
  plan(j, selector);
  const budget room = budget_of(compact_kernel.wide);
  compact_args args;
  move_args& move = args.move;
  const band_rule rule(device_, room, j.table, room.slice_bytes(j.table, pull_entry_bytes),
                       max_capacity);
  for_each_move(j.table, room, rule, move, [&](const band_cutter& cut, int blocks) {
    args.pull_rows = std::min(
        rows_that_fit(room.pool_bytes, cut.widest_strip() + pull_entry_bytes - list_entry_bytes),
        tuning.pull_rows);
    // Each band finds the kept rows anew, and needs a status word for each tile of them.
    const int bands = move.bands.count;
    move.tiles.sparse_fraction = static_cast<int>(
        std::min<std::int64_t>(sparse_fraction(j.table, tuning.select_bytes * bands),
                               room.tiles / bands * args.pull_rows * 256 / j.table.capacity()));
    run(compact_kernel.suiting(cut), {blocks, room.pool_bytes, j.stream}, &args);
  });
  write_maps(j, arrangement::stable);
}

}  // namespace keepif::detail::gpu
