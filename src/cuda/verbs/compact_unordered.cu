// Unordered compaction by a plan. Holes lie below the new count and the rows that fill them at or
// above it, so no block waits for another.
#include <keepif/detail/cuda/tile/tile.cuh>

#include "cuda/plan_reader.cuh"

namespace keepif::detail::gpu {

namespace {

// It shares its strips between warps as the movers do.
static_assert(tuning.gather.threads == tuning.move.threads);

KEEPIF_KERNEL(tuning.gather) fill_holes(const __grid_constant__ move_args args) {
  __shared__ lookup_start start;
  const launch<gatherer> own(args.memory, start, [&] { start.read(args.memory); });
  if (own.spare()) return;

  // Half of the threads find holes, and the other half the rows for them.
  constexpr int step = gatherer::threads / 2;
  __shared__ std::int64_t found[2][step];
  const int side = thread_index() / step;
  const int slot = thread_index() % step;
  const plan_reader reader{args.memory, start.summary};
  const std::int64_t settled = reader.destination(start.summary.kept);
  const std::int64_t holes = start.summary.kept - settled;

  for (std::int64_t first = std::int64_t{blockIdx.x} * step; first < holes;
       first += std::int64_t{gridDim.x} * step) {
    const int rows = rows_in_tile(first, holes, step);
    if (slot < rows) found[side][slot] = reader.select(side == 1, side * settled + first + slot);
    __syncthreads();
    stage(args.strips, 0, args.strips.count).for_each_strip([&](team workers, int s) {
      const view column = view_of(args.strips, s);
      copy_rows(
          workers, rows, args.strips.bytes(s), column.alignment(),
          [&](int i) { return column.row(found[1][i]); },
          [&](int i) { return column.row(found[0][i]); });
    });
    __syncthreads();
  }
}

const library_kernel fill_kernel(fill_holes, tuning.gather);

}  // namespace

void device_backend::compact_unordered(const job& j, const selection& selector) {
  const profiler_scope scope("keepif::compact_unordered");
  plan(j, selector);
  move_args args;
  for_each_move(fill_kernel, j.table, args, [&](const strip_origin* /*origins*/) {
    run(fill_kernel, over_rows(j, tuning.gather, 1), &args);
  });
  write_maps(j, arrangement::unordered);
}

}  // namespace keepif::detail::gpu
