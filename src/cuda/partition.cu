// Stable partition by a plan. The larger side slides within the table; the smaller is spilled and
// copied back. A round does that for as many strips as the spill area holds.
//
// Each tile has its own part of the spill area. In every round it first copies back what it spilled
// in the round before, and then spills there again; a last round only copies back. So a tile waits
// for a few tiles of the round before, and never for the whole of it. Only the device knows how
// many rounds there are, so all run in one launch.
//
// If every tile is in a block that is running, tiles can safely wait for later ones. Both sides
// then go straight to their places, and nothing is spilled.
#include <cuda/std/utility>

#include "copy_tile.cuh"
#include "kernels.hpp"
#include "planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

// A block's place in the rounds. It lives in shared memory, and one thread changes it.
struct schedule {
  bool forwards;   // the kept rows slide; otherwise the dropped rows do, and the last tile is first
  bool undecided;  // it may yet turn out that nothing need be spilled
  bool finished;
  int spill_row_bytes;
  strip_range before;          // the strips to copy back
  strip_range round;           // the strips to move; empty in the last round
  std::uint64_t round_ticket;  // the round's first
  std::uint32_t index;         // of the tile

  __device__ void make(const partition_args& args, const planned_start& start) {
    const std::int64_t kept = start.plan.kept - start.plan.first_dropped;
    forwards = start.dropped() <= kept;
    const std::int64_t spilled = forwards ? start.dropped() : kept;
    const strip_list& strips = args.move.strips;
    // Whole vectors where there is room, which keeps each tile's part aligned.
    int bytes = round_up(strips.bytes(0, strips.count), 16);
    finished = start.tiles == 0 || spilled == 0 || bytes == 0;
    undecided = !finished && start.tiles <= static_cast<std::uint32_t>(start.blocks);
    if (finished) return;
    if (spilled * bytes > args.spill_bytes) {
      bytes = static_cast<int>(args.spill_bytes / spilled);
      int unit = 16;
      while (bytes / unit * unit < args.widest) unit /= 2;
      bytes = bytes / unit * unit;
    }
    spill_row_bytes = bytes;
    before = {0, 0};
    round = round_from(strips, 0);
    round_ticket = 0;
    take(strips, start, start.ticket);
  }

  __device__ void take(const strip_list& strips, const planned_start& start, std::uint64_t ticket) {
    for (; ticket - round_ticket >= start.tiles && !finished; round_ticket += start.tiles) {
      finished = round.first == round.last;
      before = round;
      round = round_from(strips, round.last);
    }
    const auto item = static_cast<std::uint32_t>(ticket - round_ticket);
    index = forwards ? item : start.tiles - 1 - item;
  }

  // It is empty once all strips have had theirs.
  [[nodiscard]] __device__ strip_range round_from(const strip_list& strips, int first) const {
    if (strips.bytes(first, strips.count) <= spill_row_bytes) return {first, strips.count};
    int last = first + 1;
    while (strips.bytes(first, last + 1) <= spill_row_bytes) ++last;
    return {first, last};
  }
};

// Looks whether all tiles have been drawn, and says so in the status word after theirs. No block
// draws a second ticket before it has read that, so each tile is then in a block of its own.
__device__ void decide(const scratch& memory, const planned_start& start) {
  bool all = false;
  for (int look = 0; look < tuning::patient_looks && !all; ++look) {
    all = atomic(memory.state->ticket).load(cuda::memory_order_relaxed) >= start.tiles;
  }
  status_board{memory.status, start.tag}.post(start.tiles, status::make(start.tag, all, 0));
}

// Waits for the decision. If all tiles are running no more tickets are drawn, so the block leaves.
__device__ bool all_tiles_are_running(const scratch& memory, const planned_start& start) {
  status decision{};
  while (is_leader() && decision.tag() != start.tag) {
    decision = status_board{memory.status, start.tag}.read(start.tiles);
  }
  const bool all = __syncthreads_or(decision.inclusive()) != 0;
  if (all) leave_early(memory, start, [](std::int64_t /*sum*/) {});
  return all;
}

// Returns true if it moved all strips and spilled none.
__device__ bool run_tile(const partition_args& args, const planned_start& start,
                         const schedule& work) {
  const strip_range& before = work.before;
  const strip_range& round = work.round;
  const strip_list& strips = args.move.strips;
  planned_tile tile(args.move, start, work.index);
  const bool slides = round.first < round.last;
  const stage part = slides ? tile.load(round.first, round.last) : stage(strips, 0, 1);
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
        own = tile.peers.board.read(work.index);
    }
    tile.peers.await(before.last);
    if (smaller.rows > 0) {
      copy_tile(
          strips, before, smaller.rows, [&](int s) { return spill(before, s); },
          [&](int s) { return view_of(strips, s).from(smaller.to); });
    }
  }
  if (!slides) return false;

  const bool direct = work.undecided && start.ticket < start.tiles &&
                      all_tiles_are_running(args.move.memory, start);
  if (direct) tile.watch(smaller, 1);
  // The barrier in the first exchange puts the copy before the new spill.
  tile.move(part, direct ? strips.count : round.last, larger, 2, [&](int s) {
    return run{smaller.from, smaller.rows,
               direct ? view_of(strips, s).from(smaller.to) : spill(round, s)};
  });
  return direct;
}

// Returns true if nothing had to be spilled.
__device__ bool run_rounds(const partition_args& args, const planned_start& start, schedule& work) {
  const scratch& memory = args.move.memory;
  if (work.undecided) {
    if (start.ticket == 0 && is_leader()) decide(memory, start);
    if (start.ticket >= start.tiles && all_tiles_are_running(memory, start)) return true;
  }
  while (!work.finished) {
    if (run_tile(args, start, work)) return true;
    __syncthreads();
    if (is_leader()) {
      const std::uint64_t ticket = draw_ticket(*memory.state);
      if (const int done = work.round.last; work.round.first < done) {
        release_fence();
        status_board{memory.status, start.tag}.post(
            work.index, status::make(start.tag, false, done).having_loaded(done));
      }
      work.undecided = false;
      work.take(args.move.strips, start, ticket);
    }
    __syncthreads();
  }
  return false;
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    partition(const __grid_constant__ partition_args args) {
  __shared__ planned_start start;
  __shared__ schedule work;
  [[maybe_unused]] const residence resident;
  open_block(args.move.strips, [&] {
    start.read(args.move);
    if (start.blocks != 0) work.make(args, start);
  });
  if (start.blocks == 0) return;
  // No block reads these counts: they all go by the plan.
  if (blockIdx.x == 0 && is_leader() && !start.failed && args.move.new_count.given()) {
    args.move.new_count.store(start.plan.kept);
    if (args.dropped.given()) args.dropped.store(start.dropped());
  }
  if (run_rounds(args, start, work) && start.tag != last_tag) return;
  leave_when_finished(args.move.memory, start.tag, start.blocks, 0, [](std::int64_t /*sum*/) {});
}

}  // namespace

const kernel<partition_args> partition_kernel = partition;

}  // namespace keepif::detail::gpu
