// Copies one table behind another. Blocks wait for no other, so they need no tickets.
#include <numeric>

#include <keepif/detail/cuda/kernels/first_pass.cuh>

#include "cuda/copy_tile.cuh"
#include "cuda/library_kernel.cuh"
#include "cuda/work_item.cuh"

namespace keepif::detail::gpu {

namespace {

struct append_args {
  move_args move;  // of the source
  partner source;
  extent table;
  bool commits;  // only a verb's last launch does
  target_list<> targets;
};

struct append_start : membership {
  std::int64_t rows;  // to add
  std::int64_t to;
  std::int64_t items;
  int rows_per_tile;
  bool stopped_before;
  bool stopped;

  __device__ void read(const append_args& args) {
    const bool failed = load_relaxed(args.move.memory.state->errors.failed) != 0;
    const bool source_failed = is_stopped(args.source);
    rows = args.source.size.count.load();
    to = args.table.count.load();
    const bool stops = failed || source_failed || check(args);
    // It goes by the source alone, whose count no block changes.
    const std::int64_t bounded = min(max(rows, std::int64_t{0}), max_capacity);
    rows_per_tile = tile_rows(args.move.tiles, bounded);
    items = std::int64_t{tiles_in(bounded, rows_per_tile)} * args.move.bands.count;
    take_part(static_cast<int>(min(max(items, std::int64_t{1}), std::int64_t{gridDim.x})));
    sum = tag = 0;
    stopped_before = failed;
    stopped = stops;
  }

  [[nodiscard]] __device__ failure check(const append_args& args) const {
    const failure bad = args.source.size.check(rows, table_id::source);
    return bad ? bad : args.table.check(to, table_id::main, rows);
  }
};

template <bool Wide>
KEEPIF_KERNEL(tuning.move)
append_rows(const __grid_constant__ append_args args) {
  __shared__ append_start start;
  const strip_list& strips = args.move.strips;
  launch<mover> own(
      args.move.memory, start, [&] { start.read(args); },
      warm(args.move) | skew(args.targets.data[warp_index()]));
  if (own.spare()) return;

  // Once every block has read the count, nothing else will, so it need not wait for the copy.
  if (start.blocks > 1) mover::release();
  for (std::int64_t i = block_index(); i < start.items && !start.stopped; i += start.blocks) {
    const work_item<Wide> item =
        work_item<Wide>::at(args.move.bands, static_cast<std::uint64_t>(i));
    const std::int64_t first = std::int64_t{item.tile} * start.rows_per_tile;
    copy_tile<Wide>(
        strips, item.strips, rows_in_tile(first, start.rows, start.rows_per_tile),
        [&](int s) { return item.column(args.move, s).from(first); },
        [&](int s) { return item.target(args.move, args.targets, s).from(start.to + first); });
  }
  const auto commit = [&](std::int64_t /*sum*/) {
    if (start.stopped) {
      stop_verb(args.move.memory.state->errors, start.stopped_before, &args.source, 1,
                [&](int /*table*/) { return start.check(args); });
    } else if (args.commits) {
      args.table.count.store(start.to + start.rows);
    }
  };
  if (start.blocks > 1) return own.leave_early(commit);
  if (mover::is_leader()) commit(0);
}

const move_kernel append_kernel{{append_rows<false>, tuning.move},
                                {append_rows<true>, tuning.move}};

}  // namespace

void device_backend::append(const table_view& to, const table_view& from, native_stream stream) {
  const profiler_scope scope("keepif::append");
  // It posts no status, so it serves tables of any size.
  const budget room{budget_of(append_kernel.wide).pool_bytes, max_capacity};
  append_args args;
  args.source = from.as_partner();
  args.table = to.size;
  args.commits = false;
  tiling& tiles = args.move.tiles;
  const band_rule rule(device_, room, from);
  for_each_move(from, room, rule, args.move, [&](const band_cutter& cut, int blocks) {
    const std::int64_t short_rows = tuning.copy_tile_bytes / cut.widest_band().row_bytes;
    tiles.max_rows =
        static_cast<int>(std::max<std::int64_t>(whole_words(short_rows), tiles.core_rows));
    args.targets.aim(cut, args.move.strips.count, {&to, 1});
    args.commits = cut.finished();
    // Bands differ in size, so a block that takes several items must not always get the same one.
    const bool full = blocks == device_.move_blocks;
    while (full && std::gcd(blocks, args.move.bands.count) > 1) --blocks;
    run(append_kernel.suiting(cut), {blocks, 0, stream}, &args);
  });
  if (args.commits) return;
  // With no bytes to copy, there are still counts to check and to add.
  tiles = make_tiling(device_, room, payload_of(from), max_tile_rows);
  args.commits = true;
  run(append_kernel.plain, {1, 0, stream}, &args);
}

}  // namespace keepif::detail::gpu
