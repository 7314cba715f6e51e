// Copies one table behind another. Blocks wait for no other, so they need no tickets.
#include <keepif/detail/cuda/kernels/first_pass.cuh>

#include "cuda/copy_tile.cuh"
#include "cuda/library_kernel.cuh"

namespace keepif::detail::gpu {

namespace {

struct append_args {
  move_args move;  // of the source
  partner source;
  extent table;
  bool commits;  // only a verb's last launch does
  char* targets[max_strips];
};

struct append_start : membership {
  std::int64_t rows;  // to add
  std::int64_t to;
  int rows_per_tile;
  bool stopped_before;
  bool stopped;

  __device__ void read(const append_args& args) {
    const bool failed = load_relaxed(args.move.memory.state->errors.failed) != 0;
    const bool source_failed = is_stopped(args.source);
    rows = args.source.size.count.load();
    to = args.table.count.load();
    if (!take_part(participants(args.move.tiles, rows))) return;
    sum = tag = 0;
    stopped_before = failed;
    stopped = failed || source_failed || check(args);
    rows_per_tile = tile_rows(args.move.tiles, rows);
  }

  [[nodiscard]] __device__ failure check(const append_args& args) const {
    const failure bad = args.source.size.check(rows, table_id::source);
    return bad ? bad : args.table.check(to, table_id::main, rows);
  }
};

KEEPIF_KERNEL(tuning.move) append_rows(const __grid_constant__ append_args args) {
  __shared__ append_start start;
  const strip_list& strips = args.move.strips;
  launch<mover> own(args.move.memory, start, [&] { start.read(args); }, warm(strips));
  if (own.spare()) return;

  // Once every block has read the count, nothing else will, so it need not wait for the copy.
  mover::release();
  own.leave_early([&](std::int64_t /*sum*/) {
    if (start.stopped) {
      stop_verb(args.move.memory.state->errors, start.stopped_before, &args.source, 1,
                [&](int /*table*/) { return start.check(args); });
    } else if (args.commits) {
      args.table.count.store(start.to + start.rows);
    }
  });
  if (start.stopped || strips.count == 0) return;
  for (std::int64_t first = std::int64_t{blockIdx.x} * start.rows_per_tile; first < start.rows;
       first += std::int64_t{start.blocks} * start.rows_per_tile) {
    copy_tile(
        strips, {0, strips.count}, rows_in_tile(first, start.rows, start.rows_per_tile),
        [&](int s) { return view_of(strips, s).from(first); },
        [&](int s) { return view{args.targets[s], strips.at[s].pitch}.from(start.to + first); });
  }
}

const library_kernel append_kernel(append_rows, tuning.move);

}  // namespace

void device_backend::append(const table_view& to, const table_view& from, native_stream stream) {
  const profiler_scope scope("keepif::append");
  // It posts no status, so it serves tables of any size.
  const budget room{budget_of(append_kernel).pool_bytes, max_capacity};
  const int slice = room.slice_bytes(from);
  append_args args;
  args.source = from.as_partner();
  args.table = to.size;
  args.move.memory = parts_.memory;
  tiling& tiles = args.move.tiles;
  tiles = make_tiling(device_, room, payload_of(from), room.longest_tile(from, slice));
  const std::int64_t short_rows =
      tuning.copy_tile_bytes / std::max<std::int64_t>(from.row_bytes, 1);
  tiles.max_rows = static_cast<int>(
      std::clamp<std::int64_t>(whole_words(short_rows), tiles.core_rows, tiles.max_rows));

  std::int64_t bytes_left = from.capacity() > 0 ? from.row_bytes : 0;
  const auto launch_one = [&](const strip_origin* origins) {
    const strip_list& strips = args.move.strips;
    for (int s = 0; s < strips.count; ++s) args.targets[s] = origins[s].in(to);
    bytes_left -= strips.bytes(0, strips.count);
    args.commits = bytes_left == 0;
    run(append_kernel, {tiles.blocks, 0, stream}, &args);
  };
  clear(args.move.strips);
  if (bytes_left == 0) return launch_one(nullptr);  // there are still counts to check and to add
  for_each_launch(from, {slice}, args.move.strips, launch_one);
}

}  // namespace keepif::detail::gpu
