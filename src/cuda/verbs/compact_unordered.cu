// Unordered compaction by a plan. Holes lie below the new count and the rows that fill them at or
// above it, so no block waits for another.
#include "cuda/plan_reader.cuh"
#include "cuda/work_item.cuh"

namespace keepif::detail::gpu {

namespace {

// Half of the threads find holes, and the other half the rows for them.
constexpr int finders = mover::threads / 2;
constexpr int most_holes = finders * tuning.holes_each;

// Here a tile is adjacent holes.
template <bool Wide>
KEEPIF_KERNEL(tuning.move)
fill_holes(const __grid_constant__ move_args args) {
  __shared__ lookup_start start;
  const launch<mover> own(args.memory, start, [&] { start.read(args.memory); }, warm(args));
  if (own.spare()) return;

  __shared__ std::int64_t found[2][most_holes];
  const int side = thread_index() / finders;
  const plan_reader reader{args.memory, start.summary};
  const std::int64_t settled = reader.destination(start.summary.kept);
  const std::int64_t holes = start.summary.kept - settled;
  // About the same number of tiles for every block.
  const float for_each = __fdividef(static_cast<float>(holes), args.tiles.blocks);
  const float level = __fdividef(for_each, floorf(__fdividef(for_each, args.tiles.max_rows)) + 1);
  const int step = min(max(static_cast<int>(level) + 1, args.tiles.min_rows), args.tiles.max_rows);
  const int each = ceil_div(step, finders) | 1;

  std::int64_t listed = -1;
  for (std::uint64_t index = blockIdx.x;; index += gridDim.x) {
    const work_item<Wide> item = work_item<Wide>::at(args.bands, index);
    const std::int64_t first = std::int64_t{item.tile} * step;
    if (first >= holes) return;
    const int rows = rows_in_tile(first, holes, step);
    if (first != listed) {
      __syncthreads();
      const int slot = thread_index() % finders * each;
      reader.select_run(side == 1, side * settled + first + slot, min(each, rows - slot),
                        &found[side][slot]);
      __syncthreads();
      listed = first;
    }
    stage(args.strips, item.strips.first, item.strips.last)
        .for_each_strip([&](team workers, int s) {
          const view column = item.column(args, s);
          copy_rows<Wide>(
              workers, rows, args.strips.bytes(s), column.alignment(),
              [&](int i) { return column.row(found[1][i]); },
              [&](int i) { return column.row(found[0][i]); });
        });
  }
}

const move_kernel fill_kernel{{fill_holes<false>, tuning.move}, {fill_holes<true>, tuning.move}};

}  // namespace

void device_backend::compact_unordered(const job& j, const selection& selector) {
  const profiler_scope scope("keepif::compact_unordered");
  plan(j, selector);
  move_args args;
  args.memory = parts_.memory;
  // It posts no status.
  const budget room{device_.pool_bytes(0), max_capacity};
  const band_rule rule(device_, room, j.table, room.slice_bytes(j.table), max_capacity,
                       tuning.fill_strips);
  for (band_cutter cut(j.table, rule, args); cut.next();) {
    const auto bytes = static_cast<int>(cut.widest_band().row_bytes);
    args.tiles.min_rows = std::clamp(tuning.min_fill_bytes / bytes, 1, finders);
    // So that a strip's words can be counted, as copy_rows does.
    args.tiles.max_rows =
        std::clamp(rows_that_fit(room.pool_bytes, cut.widest_strip()), finders, most_holes);
    // No more than half of the rows can be holes.
    const std::int64_t items =
        (j.table.capacity() / 2 / args.tiles.min_rows + 1) * args.bands.count;
    const auto blocks = std::min<std::int64_t>(items, device_.resident_blocks(tuning.move));
    args.tiles.blocks = std::max(static_cast<int>(blocks) / args.bands.count, 1);
    run(fill_kernel.suiting(cut), {static_cast<int>(blocks), 0, j.stream}, &args);
  }
  write_maps(j, arrangement::unordered);
}

}  // namespace keepif::detail::gpu
