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

#include "cuda/copy_tile.cuh"
#include "cuda/planned_tile.cuh"

namespace keepif::detail::gpu {

namespace {

struct partition_args {
  move_args move;
  char* spill;
  std::int64_t spill_bytes;
  int widest;  // strip
};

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

  __device__ void make(const partition_args& args, const move_start& start) {
    const std::int64_t kept = start.summary.kept - start.summary.first_dropped;
    forwards = start.summary.dropped() <= kept;
    const std::int64_t spilled = forwards ? start.summary.dropped() : kept;
    const strip_list& strips = args.move.strips;
    // Whole vectors where there is room, which keeps each tile's part aligned.
    int bytes = round_up(strips.bytes(0, strips.count), 16);
    finished = start.tiles == 0 || spilled == 0;
    undecided = !finished && start.one_wave();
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

  __device__ void take(const strip_list& strips, const move_start& start, std::uint64_t ticket) {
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

// The values of control::decision. The last block out sets it back to `pending`.
enum decision : int { pending, spills, all_running };  // NOLINT(performance-enum-size): atomic

// Looks whether all tiles have been drawn. No block draws a second ticket before it has read the
// decision, so each tile is then in a block of its own.
__device__ void decide(control& state, std::uint32_t tiles) {
  bool all = false;
  for (int poll = 0; poll < tuning.start_polls && !all; ++poll) {
    all = load_relaxed(state.ticket) >= tiles;
  }
  may_stall();
  atomic(state.decision).store(all ? all_running : spills, cuda::memory_order_relaxed);
}

__device__ auto forget_decision(control& state) {
  return [&state](std::int64_t /*sum*/) {
    atomic(state.decision).store(pending, cuda::memory_order_relaxed);
  };
}

// Waits for the decision. If all tiles are running no more tickets are drawn, so the block leaves.
__device__ bool all_tiles_are_running(launch<mover>& own, control& state) {
  int decided = pending;
  while (mover::is_leader() && decided == pending) decided = load_relaxed(state.decision);
  if (__syncthreads_or(decided == all_running) == 0) return false;
  mover::release();
  own.leave_early(forget_decision(state));
  return true;
}

// Returns true if it moved all strips and spilled none.
__device__ bool run_tile(launch<mover>& own, const partition_args& args, const move_start& start,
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

  if (before.first < before.last) {
    // Another block may have had this tile in the round before. One thread waits for it to have
    // spilled, while two others watch the rows that are about to be overwritten.
    tile.watch(smaller);
    if (thread_index() == warp_size) {
      status seen{};
      while (seen.tag() != start.tag || !seen.stored() || seen.loaded() < before.last) {
        seen = tile.peers.board.read(work.index);
      }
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
                      all_tiles_are_running(own, *args.move.memory.state);
  if (work.index == 0 && mover::is_leader()) {
    own.note(direct ? path::no_spill : path::spill);
    if (!work.forwards) own.note(path::backwards);
  }
  if (direct) tile.watch(smaller, 1);
  // The barrier in the first exchange puts the copy before the new spill.
  tile.move(part, direct ? strips.count : round.last, larger, 2, [&](int s) {
    return run{smaller.from, smaller.rows,
               direct ? view_of(strips, s).from(smaller.to) : spill(round, s)};
  });
  return direct;
}

KEEPIF_KERNEL(tuning.move) partition_rows(const __grid_constant__ partition_args args) {
  __shared__ move_start start;
  __shared__ schedule work;
  const scratch& memory = args.move.memory;
  const auto read = [&] {
    if (start.read(memory, args.move.tiles, from_first_drop{})) work.make(args, start);
  };
  launch<mover> own(memory, start, read, warm(args.move.strips));
  if (own.spare()) return;

  if (work.undecided && start.ticket == 0 && mover::is_leader()) decide(*memory.state, start.tiles);
  // Tickets beyond the first round are for copying back, which may turn out not to be needed.
  const bool idle =
      work.undecided && start.ticket >= start.tiles && all_tiles_are_running(own, *memory.state);
  own.for_each_ticket(
      [&](unsigned long long /*ticket*/) {
        return !idle && !work.finished && !run_tile(own, args, start, work);
      },
      [&](unsigned long long ticket) {
        if (const int done = work.round.last; work.round.first < done) {
          const status_board board{memory.status, start.tag};
          release_fence();
          board.post(work.index, board.started().having_loaded(done).having_stored());
        }
        work.undecided = false;
        work.take(args.move.strips, start, ticket);
      });
  own.leave(forget_decision(*memory.state));
}

const library_kernel partition_kernel(partition_rows, tuning.move);

}  // namespace

void device_backend::partition(const job& j, const selection& selector, const integers& dropped) {
  const profiler_scope scope("keepif::partition");
  plan(j, selector, nullptr, dropped);
  partition_args args;
  args.spill = parts_.spill;
  args.spill_bytes = serves.spill_bytes;
  for_each_move(partition_kernel, j.table, args.move, [&](const strip_origin* /*origins*/) {
    const strip_list& strips = args.move.strips;
    args.widest = 0;
    for (int s = 0; s < strips.count; ++s) args.widest = std::max(args.widest, strips.bytes(s));
    run(partition_kernel, grid_of(args.move.tiles, j.stream), &args);
  });
  write_maps(j, arrangement::partitioned);
}

}  // namespace keepif::detail::gpu
