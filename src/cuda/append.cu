#include <keepif/detail/cuda/protocol.cuh>

#include "copy_tile.cuh"
#include "kernels.hpp"

namespace keepif::detail::gpu {

namespace {

// It lives in shared memory.
struct append_start {
  std::int64_t rows;  // to add
  std::int64_t to;
  int blocks;  // 0 if this block is spare, or there is an error
  int rows_per_tile;

  __device__ void read(const append_args& args) {
    control& state = *args.move.memory.state;
    const bool failed = has_failed(state);
    rows = args.source.count.load();
    to = args.target.size.count.load();
    // The source's count does not change, so a spare block knows that it is spare however late it
    // starts. It may have seen the target's new count, and must not judge that.
    blocks = players(args.move.tiles, rows);
    if (failed || static_cast<int>(blockIdx.x) >= blocks) {
      blocks = 0;
      return;
    }
    failure bad = args.source.check(rows, table_id::source);
    if (!bad) bad = args.target.size.check(to, table_id::main, rows);
    if (bad) {
      latch(state, bad);
      blocks = 0;
      return;
    }
    rows_per_tile = tile_rows(args.move.tiles, rows);
  }
};

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    append(const __grid_constant__ append_args args) {
  __shared__ append_start start;
  [[maybe_unused]] const residence resident;
  open_block(args.move.strips, [&] { start.read(args); });
  if (start.blocks == 0) return;

  // Nothing reads the count once every block has, so it need not wait for the copy.
  if (is_leader() && args.move.new_count.given()) {
    release_fence();
    if (depart(*args.move.memory.state, start.blocks).last) {
      args.move.new_count.store(start.to + start.rows);
    }
  }
  const strip_list& strips = args.move.strips;
  for (std::int64_t first = std::int64_t{blockIdx.x} * start.rows_per_tile;
       first < start.rows && strips.count > 0;
       first += std::int64_t{start.blocks} * start.rows_per_tile) {
    copy_tile(
        strips, {0, strips.count}, rows_in_tile(first, start.rows, start.rows_per_tile),
        [&](int s) { return view_of(strips, s).from(first); },
        [&](int s) {
          return view{args.target.data[s], strips.at[s].pitch}.from(start.to + first);
        });
  }
}

}  // namespace

const kernel<append_args> append_kernel = append;

}  // namespace keepif::detail::gpu
