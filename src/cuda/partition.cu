// Stable partition by a plan. The larger side slides within the table; the smaller is spilled and
// copied back. A round does that for as many strips as the spill area holds.
//
// Each tile has its own part of the spill area. In every round it first copies back what it spilled
// in the round before, and then spills there again; a last round only copies back. So a tile waits
// for a few tiles of the round before, and never for the whole of it. Only the device knows how
// many rounds there are, so all run in one launch.
#include <cuda/std/utility>

#include "copy_tile.cuh"
#include "kernels.hpp"
#include "planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

// It lives in shared memory.
struct schedule {
  bool forwards;  // the kept rows slide; otherwise the dropped rows do, and the last tile is first
  int spill_row_bytes;  // 0 if the table is already in order

  __device__ void make(const partition_args& args, const planned_start& start) {
    const std::int64_t kept = start.plan.kept - start.plan.first_dropped;
    forwards = start.dropped() <= kept;
    const std::int64_t spilled = forwards ? start.dropped() : kept;
    const strip_list& strips = args.move.strips;
    // Whole vectors where there is room, which keeps each tile's part aligned.
    int bytes = round_up(strips.bytes(0, strips.count), 16);
    if (start.tiles == 0 || spilled == 0) {
      bytes = 0;
    } else if (spilled * bytes > args.spill_bytes) {
      bytes = static_cast<int>(args.spill_bytes / spilled);
      int unit = 16;
      while (bytes / unit * unit < args.widest) unit /= 2;
      bytes = bytes / unit * unit;
    }
    spill_row_bytes = bytes;
  }

  // It is empty once all strips have had theirs.
  [[nodiscard]] __device__ strip_range round_from(const strip_list& strips, int first) const {
    if (strips.bytes(first, strips.count) <= spill_row_bytes) return {first, strips.count};
    int last = first + 1;
    while (strips.bytes(first, last + 1) <= spill_row_bytes) ++last;
    return {first, last};
  }
};

__device__ void run_tile(const partition_args& args, const planned_start& start,
                         const schedule& work, std::uint32_t index, strip_range before,
                         strip_range round) {
  const strip_list& strips = args.move.strips;
  planned_tile tile(args.move, start, index);
  const bool slides = round.first < round.last;
  const stage part = slides ? tile.rows.stage_from(round.first, round.last) : stage(strips, 0, 1);
  if (slides) tile.rows.load(part);
  tile.read_plan(slides ? planned_tile::listing::both : planned_tile::listing::none);
  portion larger = tile.kept;
  portion smaller = tile.dropped;
  if (!work.forwards) cuda::std::swap(larger, smaller);
  const auto spill = [&](strip_range in, int s) {
    return view{
        args.spill + smaller.rank * work.spill_row_bytes + strips.bytes(in.first, s) * smaller.rows,
        static_cast<std::uint32_t>(strips.bytes(s))};
  };

  // A tile's status counts the strips that it has stored in the place of rows.
  if (before.first < before.last) {
    tile.watch(smaller);
    if (thread_index() == 32) {
      for (status own{}; own.tag() != start.tag || own.rows() < before.last;)
        own = tile.peers.board.read(index);
    }
    tile.peers.await(before.last);
    if (smaller.rows > 0) {
      copy_tile(
          strips, before, smaller.rows, [&](int s) { return spill(before, s); },
          [&](int s) { return view_of(strips, s).from(smaller.to); });
    }
  }
  if (!slides) return;

  // The barrier in the first exchange puts the copy before the new spill.
  tile.move(part, round.last, larger, 2,
            [&](int s) { return run{smaller.from, smaller.rows, spill(round, s)}; });
}

__device__ void run_rounds(const partition_args& args, const planned_start& start,
                           const schedule& work) {
  strip_range before{0, 0};
  strip_range round = work.round_from(args.move.strips, 0);
  std::uint64_t round_ticket = 0;  // the round's first
  for (std::uint64_t ticket = start.ticket;;) {
    for (; ticket - round_ticket >= start.tiles; round_ticket += start.tiles) {
      if (round.first == round.last) return;
      before = round;
      round = work.round_from(args.move.strips, round.last);
    }
    const auto item = static_cast<std::uint32_t>(ticket - round_ticket);
    const std::uint32_t index = work.forwards ? item : start.tiles - 1 - item;
    run_tile(args, start, work, index, before, round);
    ticket = next_ticket(*args.move.memory.state, [&] {
      if (round.first == round.last) return;
      release_fence();
      status_board{args.move.memory.status, start.tag}.post(
          index, status::make(start.tag, false, round.last).having_loaded(round.last));
    });
  }
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    partition(const __grid_constant__ partition_args args) {
  __shared__ planned_start start;
  __shared__ schedule work;
  open_block(args.move.strips, [&] {
    start.read(args.move);
    work.make(args, start);
  });
  if (start.blocks == 0) return;
  // No block reads these counts: they all go by the plan.
  if (blockIdx.x == 0 && is_leader() && !start.failed && args.move.new_count.given()) {
    args.move.new_count.store(start.plan.kept);
    if (args.dropped.given()) args.dropped.store(start.dropped());
  }
  if (work.spill_row_bytes > 0) run_rounds(args, start, work);
  leave_when_finished(args.move.memory, start.tag, start.blocks, 0, [](std::int64_t /*sum*/) {});
}

}  // namespace

const kernel<partition_args> partition_kernel = partition;

}  // namespace keepif::detail::gpu
