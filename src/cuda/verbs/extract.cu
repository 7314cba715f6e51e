// Stable compaction by a plan, with an outbox for the dropped rows.
#include "cuda/planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

struct extract_args {
  move_args move;
  char* outbox[max_strips];
};

KEEPIF_KERNEL(tuning.move) extract_rows(const __grid_constant__ extract_args args) {
  __shared__ move_start start;
  __shared__ std::int64_t outbox_rows;
  const move_args& move = args.move;
  const auto read = [&] {
    const std::int64_t rows = move.memory.state->outbox_rows[0];
    start.read(move.memory, move.tiles, from_first_drop{});
    outbox_rows = rows;
  };
  launch<mover> own(move.memory, start, read, warm(move.strips));
  move_tiles(own, start, [&](std::uint32_t index) {
    planned_tile tile(move, start, index);
    const stage part = tile.load(0, move.strips.count);
    tile.read_plan(planned_tile::listing::both);
    tile.move(part, move.strips.count, tile.kept, 2, [&](int s) {
      const view outbox{args.outbox[s], move.strips.at[s].pitch};
      return run{tile.dropped.from, tile.dropped.rows,
                 outbox.from(outbox_rows + tile.dropped.rank)};
    });
  });
}

const library_kernel extract_kernel(extract_rows, tuning.move);

}  // namespace

void device_backend::extract(const job& j, const selection& selector, const table_view& outbox) {
  const profiler_scope scope("keepif::extract");
  plan(j, selector, &outbox);
  extract_args args{};
  for_each_move(extract_kernel, j.table, args.move, [&](const strip_origin* origins) {
    for (int s = 0; s < args.move.strips.count; ++s) args.outbox[s] = origins[s].in(outbox);
    run(extract_kernel, grid_of(args.move.tiles, j.stream), &args);
  });
  write_maps(j, arrangement::stable);
}

}  // namespace keepif::detail::gpu
