// Stable compaction by a plan, with an outbox for the dropped rows.
#include "cuda/planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

struct extract_args {
  move_args move;
  target_list<> outbox;
};

template <bool Wide>
KEEPIF_KERNEL(tuning.move)
extract_rows(const __grid_constant__ extract_args args) {
  __shared__ move_start<Wide> start;
  __shared__ std::int64_t outbox_rows;
  const move_args& move = args.move;
  const auto read = [&] {
    const std::int64_t rows = move.memory.state->outbox_rows[0];
    start.read(move, from_first_drop{});
    outbox_rows = rows;
  };
  launch<mover> own(move.memory, start, read, warm(move) | skew(args.outbox.data[warp_index()]));
  move_items(own, move, start, [&] {
    planned_tile<Wide> tile(move, start);
    const auto [first, last] = start.item.strips;
    const stage part = tile.load(first, last);
    tile.read_plan(listing::both);
    tile.move(part, last, tile.kept, 2, [&](int s) {
      return run{tile.dropped.from, tile.dropped.rows,
                 start.item.target(move, args.outbox, s).from(outbox_rows + tile.dropped.rank)};
    });
  });
}

const move_kernel extract_kernel{{extract_rows<false>, tuning.move},
                                 {extract_rows<true>, tuning.move}};

}  // namespace

void device_backend::extract(const job& j, const selection& selector, const table_view& outbox) {
  const profiler_scope scope("keepif::extract");
  plan(j, selector, &outbox);
  extract_args args;
  const budget room = budget_of(extract_kernel.wide);
  const band_rule rule(device_, room, j.table);
  for_each_move(j.table, room, rule, args.move, [&](const band_cutter& cut, int blocks) {
    args.outbox.aim(cut, args.move.strips.count, {&outbox, 1});
    run(extract_kernel.suiting(cut), {blocks, room.pool_bytes, j.stream}, &args);
  });
  write_maps(j, arrangement::stable);
}

}  // namespace keepif::detail::gpu
