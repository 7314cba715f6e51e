// Unordered compaction by a plan. Holes lie below the new count and the rows that fill them at or
// above it, so no block waits for another.
#include <keepif/detail/cuda/tile.cuh>

#include "kernels.hpp"
#include "plan_reader.cuh"

namespace keepif::detail::gpu {

namespace {

__global__ void __launch_bounds__(threads, resident_blocks(tuning::plan_blocks_per_sm))
    hole_fill(const __grid_constant__ move_args args) {
  const plan_summary* plan = open_plan(*args.memory.state);
  if (plan == nullptr) return;
  if (blockIdx.x == 0 && thread_index() == 0 && args.new_count.given()) {
    args.new_count.store(plan->kept);
  }
  if (args.strips.count == 0) return;

  // Half of the threads find holes, and the other half the rows for them.
  constexpr int batch = threads / 2;
  __shared__ std::int64_t found[2][batch];
  const int side = thread_index() / batch;
  const int slot = thread_index() % batch;
  const plan_reader reader{args.memory, *plan};
  const std::int64_t settled = reader.destination(plan->kept);
  const std::int64_t holes = plan->kept - settled;

  for (std::int64_t first = std::int64_t{blockIdx.x} * batch; first < holes;
       first += std::int64_t{gridDim.x} * batch) {
    const int rows = rows_in_tile(first, holes, batch);
    if (slot < rows) found[side][slot] = reader.select(side == 1, side * settled + first + slot);
    __syncthreads();
    stage(args.strips, 0, args.strips.count).for_each_strip([&](team crew, int s) {
      const view column = view_of(args.strips, s);
      copy_rows(
          crew, rows, args.strips.bytes(s), column.alignment(),
          [&](int i) { return column.row(found[1][i]); },
          [&](int i) { return column.row(found[0][i]); });
    });
    __syncthreads();
  }
}

}  // namespace

const kernel<move_args> hole_fill_kernel = hole_fill;

}  // namespace keepif::detail::gpu
