// Stable partition by a plan. The larger side slides within the table; the smaller is spilled and
// copied back. A round does that for as many strips as the spill area holds.
//
// Each tile of each band has its own part of the spill area. In every round it first copies back
// what it spilled in the round before, and then spills there again; a last round only copies back.
// So a tile waits for a few tiles of the round before, and never for the whole of it. Only the
// device knows how many rounds there are, so all run in one launch.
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
  std::int64_t spill_bytes;  // for each band
  int widest_strip;
  int widest_band;
};

// A block's place in the rounds. It lives in shared memory, and one thread changes it.
struct schedule {
  bool forwards;   // the kept rows slide; otherwise the dropped rows do, and the last tile is first
  bool undecided;  // it may yet turn out that nothing need be spilled
  bool finished;
  int spill_row_bytes;
  int rounds;  // that move strips, in the band that has the most
  int round_index;
  std::uint64_t round_ticket;  // the round's first
  strip_range before;          // the strips to copy back
  strip_range round;           // the strips to move; empty in a band's last rounds

  template <bool Wide>
  __device__ void make(const partition_args& args, move_start<Wide>& start) {
    const std::int64_t kept = start.summary.kept - start.summary.first_dropped;
    forwards = start.summary.dropped() <= kept;
    const std::int64_t spilled = forwards ? start.summary.dropped() : kept;
    finished = start.items == 0 || spilled == 0;
    undecided = !finished && start.one_wave();
    if (finished) return;
    // Whole vectors where there is room, which keeps each tile's part aligned.
    spill_row_bytes = round_up(args.widest_band, 16);
    rounds = 1;
    if (spilled * spill_row_bytes > args.spill_bytes) fit_rounds(args, spilled);
    round_index = 0;
    round_ticket = 0;
    before = {0, 0};
    round = round_from(args.move.strips, start.item.strips.first, start.item.strips.last);
    if (!forwards || start.ticket >= start.items) take(args.move, start, start.ticket);
  }

  template <bool Wide>
  __device__ void take(const move_args& args, move_start<Wide>& start, std::uint64_t ticket) {
    int reached = round_index;  // by `round`
    for (; ticket - round_ticket >= start.items; round_ticket += start.items) ++round_index;
    finished = round_index > rounds;
    if (finished) return;
    const auto index = static_cast<std::uint32_t>(ticket - round_ticket);
    const work_item<Wide> item =
        work_item<Wide>::at(args.bands, forwards ? index : start.items - 1 - index);
    if (item.strips.first != start.item.strips.first) {
      reached = 0;
      before = {0, 0};
      round = round_from(args.strips, item.strips.first, item.strips.last);
    }
    for (; reached < round_index; ++reached) {
      before = round;
      round = round_from(args.strips, round.last, item.strips.last);
    }
    start.item = item;
  }

 private:
  __device__ void fit_rounds(const partition_args& args, std::int64_t spilled) {
    const auto bytes = static_cast<int>(args.spill_bytes / spilled);
    int unit = 16;
    while (bytes / unit * unit < args.widest_strip) unit /= 2;
    spill_row_bytes = bytes / unit * unit;
    for (int band = 0; band < args.move.bands.listed; ++band) {
      int count = 0;
      for (strip_range left = args.move.bands.strips_of(band); left.first < left.last; ++count) {
        left.first = round_from(args.move.strips, left.first, left.last).last;
      }
      rounds = max(rounds, count);
    }
  }

  // It is empty once all strips up to `end` have had theirs.
  [[nodiscard]] __device__ strip_range round_from(const strip_list& strips, int first,
                                                  int end) const {
    if (strips.bytes(first, end) <= spill_row_bytes) return {first, end};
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
    all = drawn_ticket{load_relaxed(state.tickets)}.number() >= tiles;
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
template <bool Wide>
__device__ bool run_tile(launch<mover>& own, const partition_args& args,
                         const move_start<Wide>& start, const schedule& work) {
  const strip_range& before = work.before;
  const strip_range& round = work.round;
  const strip_list& strips = args.move.strips;
  planned_tile<Wide> tile(args.move, start);
  const bool slides = round.first < round.last;
  const stage part = slides ? tile.load(round.first, round.last) : stage(strips, 0, 1);
  tile.read_plan(slides ? listing::both : listing::none);
  portion larger = tile.kept;
  portion smaller = tile.dropped;
  if (!work.forwards) cuda::std::swap(larger, smaller);
  const auto spill = [&](strip_range in, int s) {
    return view{args.spill + start.item.band * args.spill_bytes +
                    smaller.rank * work.spill_row_bytes + strips.bytes(in.first, s) * smaller.rows,
                static_cast<std::uint32_t>(strips.bytes(s))};
  };

  if (before.first < before.last) {
    // Another block may have had this tile in the round before. One thread waits for it to have
    // spilled, while two others watch the rows that are about to be overwritten.
    tile.watch(smaller);
    if (thread_index() == warp_size) {
      status seen{};
      while (seen.tag() != start.tag || !seen.stored() || seen.loaded() < before.last) {
        seen = tile.peers.board.read(start.item.tile);
      }
    }
    tile.peers.await(before.last);
    if (smaller.rows > 0) {
      copy_tile<Wide>(
          strips, before, smaller.rows, [&](int s) { return spill(before, s); },
          [&](int s) { return start.item.column(args.move, s).from(smaller.to); });
    }
  }
  if (!slides) return false;

  const bool direct = work.undecided && start.ticket < start.items &&
                      all_tiles_are_running(own, *args.move.memory.state);
  if (start.item.tile == 0 && mover::is_leader()) {
    own.note(direct ? path::no_spill : path::spill);
    if (!work.forwards) own.note(path::backwards);
  }
  if (direct) tile.watch(smaller, 1);
  // The barrier in the first exchange puts the copy before the new spill.
  tile.move(part, direct ? start.item.strips.last : round.last, larger, 2, [&](int s) {
    return run{smaller.from, smaller.rows,
               direct ? start.item.column(args.move, s).from(smaller.to) : spill(round, s)};
  });
  return direct;
}

template <bool Wide>
KEEPIF_KERNEL(tuning.move)
partition_rows(const __grid_constant__ partition_args args) {
  __shared__ move_start<Wide> start;
  __shared__ schedule work;
  const scratch& memory = args.move.memory;
  const auto read = [&] {
    if (start.read(args.move, from_first_drop{})) work.make(args, start);
  };
  launch<mover> own(memory, start, read, warm(args.move));
  if (own.spare()) return;

  if (work.undecided && start.ticket == 0 && mover::is_leader()) decide(*memory.state, start.items);
  // Tickets beyond the first round are for copying back, which may turn out not to be needed.
  const bool idle =
      work.undecided && start.ticket >= start.items && all_tiles_are_running(own, *memory.state);
  own.for_each_ticket(
      [&](unsigned long long /*ticket*/) {
        return !idle && !work.finished && !run_tile(own, args, start, work);
      },
      [&](unsigned long long ticket) {
        if (const int done = work.round.last; work.round.first < done) {
          const status_board board = start.board(args.move);
          release_fence();
          board.post(start.item.tile, board.started().having_loaded(done).having_stored());
        }
        work.undecided = false;
        work.take(args.move, start, ticket);
      });
  own.leave(forget_decision(*memory.state));
}

const move_kernel partition_kernel{{partition_rows<false>, tuning.move},
                                   {partition_rows<true>, tuning.move}};

}  // namespace

void device_backend::partition(const job& j, const selection& selector, const integers& dropped) {
  const profiler_scope scope("keepif::partition");
  plan(j, selector, nullptr, dropped);
  partition_args args;
  args.spill = parts_.spill;
  const budget room = budget_of(partition_kernel.wide);
  // Each band must be able to spill half of its widest strip.
  const int slice = room.slice_bytes(j.table);
  const std::int64_t strip_bytes = std::min<std::int64_t>(j.table.widest(), slice);
  const std::int64_t least_spill =
      cuda::round_up(j.table.capacity() / 2 * strip_bytes + 1, line_bytes);
  const band_rule rule(device_, room, j.table, slice, serves.spill_bytes / least_spill);
  for_each_move(j.table, room, rule, args.move, [&](const band_cutter& cut, int blocks) {
    const int bands = args.move.bands.count;
    args.spill_bytes =
        bands == 1 ? serves.spill_bytes : cuda::round_down(serves.spill_bytes / bands, line_bytes);
    args.widest_strip = cut.widest_strip();
    args.widest_band = static_cast<int>(cut.widest_band().row_bytes);
    run(partition_kernel.suiting(cut), {blocks, room.pool_bytes, j.stream}, &args);
  });
  write_maps(j, arrangement::partitioned);
}

}  // namespace keepif::detail::gpu
