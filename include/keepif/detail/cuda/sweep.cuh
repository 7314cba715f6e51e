// Compaction in one launch. A block tests a tile on chip, finds by look-back where its kept rows
// go, and slides every column of the tile there. The key is read once.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/slide.cuh>

namespace keepif::detail::gpu {

// What a block learns when it starts.
struct sweep_start {
  row_range rows;
  std::uint64_t ticket;
  std::uint32_t tag;
  int blocks;  // 0 if this block is spare
  int rows_per_tile;
  bool idle;      // an error, old or new: no row may be touched
  bool one_wave;  // no block needs a second tile
};

__device__ inline void start_sweep(const sweep_args& args, sweep_start& start) {
  const int block = static_cast<int>(blockIdx.x);
  if (block >= args.tiles.core_blocks &&
      block >= players(args.tiles, args.table.table.count.load())) {
    start.blocks = 0;
    return;
  }
  // None of these depends on another, so they share one trip to memory.
  control& state = *args.memory.state;
  const std::uint64_t ticket = draw_ticket(state);
  const std::uint32_t tag = current_tag(state);
  const bool failed = has_failed(state);
  const row_range rows = args.table.read();

  const bool idle = failed || args.table.check(rows);
  const int blocks = players(args.tiles, rows.end);
  const std::int64_t tested = idle ? 0 : rows.end - rows.begin;
  const int rows_per_tile = tile_rows(args.tiles, tested);
  const bool one_wave = tested <= std::int64_t{blocks} * rows_per_tile;
  start = {rows, ticket, tag, blocks, rows_per_tile, idle, one_wave};
}

// Tests the staged rows. Bit j of the result is for this thread's row in the warp's j-th word.
template <class Test, class Source>
__device__ unsigned test_rows(const tile<false>& rows, stage part, Source source,
                              const Test& test) {
  void* inputs[Test::inputs];
#pragma unroll
  for (int i = 0; i < Test::inputs; ++i) inputs[i] = rows.staged(part, i, source(i).data);
  const warp_share share(rows.rows);
  unsigned bits = 0;
#pragma unroll 4
  for (int j = 0; j < share.thread_rows; ++j) bits |= unsigned{test(inputs, share.row(j))} << j;
  return bits;
}

template <class Test>
static __global__ void __launch_bounds__(threads, resident_blocks(tuning::move_blocks_per_sm))
    sweep_kernel(const __grid_constant__ sweep_args args, const __grid_constant__ Test test) {
  __shared__ sweep_start start;
  if (thread_index() == 0) start_sweep(args, start);
  __syncthreads();
  if (start.blocks == 0) return;

  const auto commit = [&](std::int64_t kept) {
    if (start.idle) {
      latch(*args.memory.state, args.table.check(start.rows));
    } else {
      args.new_count.store(start.rows.begin + kept);
    }
  };
  const strip_list& strips = args.strips;
  std::int64_t kept_by_block = 0;
  // On a large table, companions are read only once a row is known to have been dropped.
  bool read_ahead = start.one_wave;

  for (auto index = static_cast<std::uint32_t>(start.ticket); !start.idle;
       index = static_cast<std::uint32_t>(next_ticket(*args.memory.state))) {
    const std::int64_t passed = std::int64_t{index} * start.rows_per_tile;
    const std::int64_t first = start.rows.begin + passed;
    if (first >= start.rows.end) break;
    const auto rows =
        make_tile<false>(strips, args.tiles, first, start.rows.end, start.rows_per_tile);
    const auto source = [&](int s) { return view_of(strips, s).from(first); };

    const stage part = read_ahead ? rows.stage_from(0, strips.count) : stage{0, Test::inputs};
    rows.load(part, source);
    rows.await_load();
    __syncthreads();
    if (is_leader()) release_fence();  // for every post until the next load
    const unsigned bits = test_rows(rows, part, source, test);
    const tile_count count = count_bits(bits);
    kept_by_block += count.total;

    handshake peers{
        {args.memory.status, start.tag}, index, status::make(start.tag, false, count.total)};
    peers.post(part.last);
    if (count.total != rows.rows) {
      rows.list_rows([&](int j) { return __ballot_sync(all_lanes, (bits >> j & 1) != 0); },
                     count.before_warp, count.total, false);
    }
    // Leaving now hides the commit behind the look-back.
    const bool leaves_early = start.one_wave && start.tag != last_tag;
    if (leaves_early && in_leading_warp()) {
      leave(args.memory, start.tag, start.blocks, count.total, commit);
    }

    const std::int64_t kept_before = look_back(peers.board, index);
    const bool shifted = kept_before != passed;
    const int unmoved = shifted                    ? 0
                        : count.total == rows.rows ? rows.rows
                                                   : leading_kept(count.total);
    const bool moves = unmoved < count.total;
    read_ahead = read_ahead || shifted;
    peers.report = status::make(start.tag, true, kept_before + count.total);
    peers.post(moves ? part.last : strips.count);

    if (moves || args.written != 0) {
      if (count.total == rows.rows) rows.list_all_rows();
      // Tiles within the look-back's window have been seen to load their first stage.
      const bool near =
          passed - kept_before <= std::int64_t{look_back_window} * start.rows_per_tile;
      const int proven = !near ? 0 : start.one_wave ? part.last : Test::inputs;
      if (proven < strips.count) peers.watch(kept_before, count.total, start.rows_per_tile, proven);
      const std::int64_t to = start.rows.begin + kept_before;
      slide(rows, part, moves ? strips.count : part.last, peers, source, 1,
            [&](int s, int /*run*/) {
              const int skip = (args.external >> s & 1) != 0  ? count.total
                               : (args.written >> s & 1) != 0 ? 0
                                                              : unmoved;
              return run{skip, count.total - skip, view_of(strips, s).from(to + skip)};
            });
    }
    if (leaves_early) return;
  }
  leave_when_finished(args.memory, start.tag, start.blocks, kept_by_block, commit);
}

}  // namespace keepif::detail::gpu
