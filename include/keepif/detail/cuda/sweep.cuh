// Compaction in one launch. A block tests a tile on chip, finds by look-back where its kept rows
// go, and slides every column of the tile there. The key is read once.
#pragma once

#include <cstdint>
#include <type_traits>

#include <keepif/detail/cuda/pull.cuh>

namespace keepif::detail::gpu {

// What a block learns when it starts. It lives in shared memory.
struct sweep_start {
  row_range rows;  // empty after an error, old or new
  tile_map tiles;
  std::uint32_t ticket;
  std::uint32_t tag;
  int blocks;     // 0 if this block is spare
  bool one_wave;  // no block needs a second tile
  bool on_chip;   // nor does any tile need a second stage
  bool failed;
  std::int64_t kept;  // by this block so far

  // One thread calls this.
  __device__ void read(const sweep_args& args) {
    const int block = static_cast<int>(blockIdx.x);
    // Besides finding spare blocks, this makes a block that shares its multiprocessor draw late. On
    // a small table it then gets no tile, and does not slow its neighbour.
    if ((block >= args.tiles.core_blocks || shares_multiprocessor()) &&
        block >= players(args.tiles, args.table.table.count.load())) {
      blocks = 0;
      return;
    }
    // None of these depends on another, so they share one trip to memory.
    control& state = *args.memory.state;
    const std::uint64_t drawn = draw_ticket(state);
    const std::uint32_t current = current_tag(state);
    const bool failed_before = has_failed(state);
    const row_range found = args.table.read();

    ticket = static_cast<std::uint32_t>(drawn);
    kept = 0;
    tag = current;
    failed = failed_before || !args.table.holds(found);
    rows = failed ? row_range{} : found;
    // The same as the general case, in the fewest instructions: a small table waits for each one.
    blocks = args.tiles.core_blocks;
    tiles = uniform_tiles(args.tiles.min_rows);
    one_wave = true;
    on_chip = args.tiles.min_rows <= args.stage_rows;
    if (__builtin_expect(found.end > args.tiles.core_blocks * args.tiles.min_rows, 0)) {
      blocks = players(args.tiles, found.end);
      tiles = tapered_tiles(args.tiles, rows.end - rows.begin);
      one_wave = tiles.first_row(blocks) >= rows.end - rows.begin;
      on_chip = one_wave && tiles.long_rows <= args.stage_rows;
    }
    on_chip = on_chip && tag != last_tag;
  }
};

// Tests this thread's staged rows, and returns a bit for each.
template <class Test>
__device__ unsigned test_rows(const tile<false>& rows, const stage& part, thread_share share,
                              const Test& test) {
  void* inputs[Test::inputs];
#pragma unroll
  for (int i = 0; i < Test::inputs; ++i) inputs[i] = settled_shared(rows.staged(part, i));
  constexpr int unroll = tuning::test_unroll;
  unsigned bits = 0;
#pragma unroll 1
  for (int j = 0; j < share.rows; j += unroll) {
    unsigned some = 0;
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      if (j + k < share.rows) some |= unsigned{test(inputs, share.first + j + k)} << k;
    }
    bits |= some << j;
  }
  return test.keep ? bits : bits ^ share.all();
}

// One block's part of a sweep. A table that is `OnChip` needs no step of its own, but its time goes
// into waiting for one instruction after another, so it gets a copy with the rest compiled out.
template <class Test, bool OnChip>
struct sweeper {
  const sweep_args& args;
  const Test& test;
  sweep_start& start;
  // On a large table, companions are read only once a row is known to have been dropped.
  bool read_ahead = one_wave();

  [[nodiscard]] __device__ bool one_wave() const { return OnChip || start.one_wave; }

  // Leaving as soon as the tile is counted hides the commit behind the look-back.
  [[nodiscard]] __device__ bool leaves_early() const {
    return OnChip || (start.one_wave && start.tag != last_tag);
  }

  __device__ void run_tiles() {
    for (std::uint32_t index = start.ticket;;
         index = static_cast<std::uint32_t>(next_ticket(*args.memory.state))) {
      const std::int64_t passed =
          OnChip ? static_cast<int>(index) * start.tiles.long_rows : start.tiles.first_row(index);
      if (passed >= start.rows.end - start.rows.begin) break;
      run_tile(index, passed);
      if (leaves_early()) return;
    }
    leave_when_finished(
        args.memory, start.tag, start.blocks, is_leader() ? start.kept : 0, [&](std::int64_t sum) {
          start.failed ? latch(*args.memory.state, args.table.check(args.table.read()))
                       : commit(sum);
        });
  }

  __device__ void commit(std::int64_t kept) const { args.new_count.store(start.rows.begin + kept); }

  __device__ void run_tile(std::uint32_t index, std::int64_t passed) {
    const strip_list& strips = args.strips;
    const tile<false> rows(strips, args.tiles, start.rows.begin + passed, start.rows.end,
                           OnChip ? start.tiles.long_rows : start.tiles.rows_of(index));
    const stage part = OnChip ? stage(strips, 0, strips.count)
                              : rows.stage_from(0, read_ahead ? strips.count : Test::inputs);
    rows.load(part);
    const thread_share share(rows.rows);
    await_staging();
    __syncthreads();
    // On a small table one post says "loaded" too, so that the look-back is the only wait. On a
    // large one the fence is slow, and the count goes out ahead of it.
    const bool one_post = one_wave();
    if (one_post && is_leader()) release_fence();
    const unsigned bits = test_rows(rows, part, share, test);
    const tile_count count = count_bits(bits);
    const int kept = count.total;

    handshake peers{{args.memory.status, start.tag}, index, status::make(start.tag, false, kept)};
    peers.post(one_post ? part.last : 0);
    // A tile that drops nothing may turn out not to move, and then no tile overwrites it.
    const auto prepare_to_move = [&] {
      if (!one_post && args.stores && is_leader()) {
        release_fence();
        peers.post(part.last);
      }
      share.list(bits, count.before_warp, kept, false);
    };
    const bool prepared = read_ahead || kept != rows.rows || args.always_lists;
    if (prepared) prepare_to_move();
    if (leaves_early() && is_leader()) {
      leave(*args.memory.state, start.tag, start.blocks, kept,
            [&](std::int64_t sum) { commit(sum); });
    }
    if (!OnChip && is_leader()) start.kept += kept;

    const std::int64_t kept_before = look_back(peers.board, index);
    int unmoved = 0;
    if (kept_before == passed) {
      unmoved = kept == rows.rows ? kept : leading_kept(kept);
    } else {
      read_ahead = true;
    }
    const int last = !OnChip && unmoved < kept ? strips.count : part.last;
    peers.report = status::make(start.tag, true, kept_before + kept);
    peers.post(!prepared ? 0 : unmoved < kept ? part.last : strips.count);
    if (unmoved == kept && !args.always_lists) return;

    // With one post, the tiles within the look-back's window have been seen to load this stage.
    const bool near = one_post && passed - kept_before <= look_back_window * rows.full_rows;
    const int proven = !args.stores ? last : near ? part.last : 0;
    if (proven < last) peers.watch(start.tiles, kept_before, kept, proven);
    if (!prepared) prepare_to_move();
    if (!prepared || proven < part.last) peers.await(part.last);

    const std::int64_t to = start.rows.begin + kept_before;
    if (args.new_to_old.given()) write_indices(rows.first, to, kept);
    const auto route = [&](int s, int /*run*/) {
      int skip = unmoved;
      if (s < Test::inputs && (args.written >> s & 1) != 0) skip = 0;
      if (s < Test::inputs && (args.external >> s & 1) != 0) skip = kept;
      return run{skip, kept - skip, view_of(strips, s).from(to + skip)};
    };
    if (OnChip) return rows.store(part, 1, route);
    const bool pulls = part.last < last && args.tiles.is_sparse(kept, rows.rows);
    slide(rows, part, pulls ? part.last : last, peers, 1, route);
    if (__builtin_expect(pulls, 0)) {
      const std::uint16_t* list = tile_list() + unmoved;
      pull(strips, {part.last, kept - unmoved, to + unmoved, rows.stage_offset(), rows.pool_bytes},
           peers, [&](int i) { return rows.first + list[i]; });
    }
  }

  __device__ void write_indices(std::int64_t first, std::int64_t to, int kept) const {
    const auto write = [&](auto* out) {
      using Index = std::remove_pointer_t<decltype(out)>;
      fill<unroll_for<Index>>({warp_index(), warps}, out, kept,
                              [&](int i) { return static_cast<Index>(first) + tile_list()[i]; });
    };
    if (kept == 0) return;
    if (args.new_to_old.bytes == 4) {
      write(static_cast<std::uint32_t*>(args.new_to_old.data) + to);
    } else {
      write(static_cast<std::uint64_t*>(args.new_to_old.data) + to);
    }
  }
};

template <class Test>
static __global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    sweep_kernel(const __grid_constant__ sweep_args args, const __grid_constant__ Test test) {
  __shared__ sweep_start start;
  [[maybe_unused]] const residence resident;
  open_block(args.strips, [&] { start.read(args); });
  if (start.blocks == 0) return;

  if (start.on_chip) {
    sweeper<Test, true>{args, test, start}.run_tiles();
  } else {
    sweeper<Test, false>{args, test, start}.run_tiles();
  }
}

}  // namespace keepif::detail::gpu
