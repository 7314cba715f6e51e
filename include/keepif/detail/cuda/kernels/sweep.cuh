// Compaction in one launch. A block tests a tile on chip, finds by look-back where its kept rows
// go, and slides every column of the tile there. The key is read once.
#pragma once

#include <cstdint>
#include <type_traits>

#include <keepif/detail/cuda/arch/runtime.cuh>
#include <keepif/detail/cuda/kernels/args.hpp>
#include <keepif/detail/cuda/kernels/row_function.cuh>
#include <keepif/detail/cuda/sync/launch.cuh>
#include <keepif/detail/cuda/tile/pull.cuh>

namespace keepif::detail::gpu {

struct sweep_start : membership {
  row_range rows;  // empty if the verb is stopped
  tile_map tiles;
  bool stopped;
  bool one_wave;  // no block needs a second tile
  bool on_chip;   // nor does any tile need a second stage

  template <bool Guards>
  __device__ void read(const sweep_args& args) {
    const tiling& limits = args.tiles;
    const integers& count = args.table.table.count;
    // Besides finding spare blocks, this makes a block that shares its multiprocessor draw late. On
    // a small table it then gets no tile, and does not slow its neighbour.
    if ((block_index() >= limits.core_blocks || mover::shares_multiprocessor()) &&
        !take_part(participants(limits, count.load()))) {
      return;
    }
    control& state = *args.memory.state;
    const drawn_ticket drawn = draw_ticket(state);
    const bool failed = load_relaxed(state.errors.failed) != 0;
    const row_range found = args.table.read();
    if (Guards)
      store_relaxed(&state.running.table, reinterpret_cast<unsigned long long>(count.data));

    static_cast<membership&>(*this) = {drawn.number(), 0, drawn.tag(), limits.core_blocks};
    stopped = failed || !args.table.holds(found);
    rows = stopped ? row_range{} : found;
    // The same as the general case, in the fewest instructions: a small table waits for each one.
    tiles = uniform_tiles(limits.min_rows);
    one_wave = true;
    on_chip = limits.min_rows <= args.stage_rows;
    if (found.end > limits.core_blocks * limits.min_rows) [[unlikely]] {
      blocks = participants(limits, found.end);
      tiles = tapered_tiles(limits, rows.end - rows.begin);
      one_wave = tiles.first_row(blocks) >= rows.end - rows.begin;
      on_chip = one_wave && tiles.long_rows <= args.stage_rows;
    }
  }
};

// The life of one tile, as four steps that every thread of the block takes.
//
// A table that is `OnChip` needs no step of its own, but its time goes into waiting for one
// instruction after another, so it gets a copy with the rest compiled out.
template <class Function, bool OnChip>
class swept_tile {
 public:
  // Unless `rows_move` is known, the other columns are left unread until it is.
  __device__ swept_tile(const sweep_args& args, const sweep_start& start, std::uint32_t index,
                        std::int64_t passed, bool rows_move)
      : args_(args),
        start_(start),
        passed_(passed),
        rows_(args.strips, args.tiles, start.rows.begin + passed, start.rows.end,
              OnChip ? start.tiles.long_rows : start.tiles.rows_of(index)),
        first_stage_(OnChip
                         ? stage(args.strips, 0, args.strips.count)
                         : rows_.stage_from(0, rows_move ? args.strips.count : Function::inputs)),
        own_rows_(rows_.rows),
        peers_{{args.memory.status, start.tag}, index},
        ready_(rows_move) {}

  // Afterwards the first stage is on chip, and the callable has run once on each row.
  __device__ void test(const Function& function) {
    rows_.load(first_stage_);
    await_copies();
    __syncthreads();
    if (one_post()) mover::release();  // here the test hides its delay

    void* inputs[Function::inputs];
#pragma unroll
    for (int i = 0; i < Function::inputs; ++i) {
      inputs[i] = opaque_shared(rows_.staged(first_stage_, i));
    }
    constexpr int unroll = tuning.test_unroll;
#pragma unroll 1
    for (int j = 0; j < own_rows_.rows; j += unroll) {
      mask_word some = 0;
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        if (j + k < own_rows_.rows) {
          some |= mask_word{test_row<true>(function, inputs, own_rows_.first + j + k)} << k;
        }
      }
      keep_ |= some << j;
    }
    if (!function.keep) keep_ ^= own_rows_.all();
    kept_ = mover::count_bits(keep_);
  }

  // Afterwards later tiles can count this one's rows, without its having waited for any other.
  __device__ void publish() {
    peers_.report = peers_.board.started().keeping(kept(), false);
    peers_.post(one_post() ? first_stage_.last : 0);
    // A tile that drops nothing may turn out not to move, and then no tile overwrites it.
    ready_ = ready_ || kept() != rows_.rows || args_.always_lists;
    if (ready_) get_ready();
  }

  // Afterwards the tile knows where its rows go, and later tiles need look back no further.
  __device__ void locate() {
    kept_before_ = look_back(peers_.board, peers_.own);
    if (!is_shifted()) unmoved_ = kept() == rows_.rows ? kept() : leading_kept(kept());
    peers_.report = peers_.board.started().keeping(kept_before_ + kept(), true);
    // A tile with no row to move will read no more, so it counts every strip as loaded.
    peers_.post(!ready_ ? 0 : has_rows_to_move() ? first_stage_.last : args_.strips.count);
  }

  // Stores each stage only after the tiles that it overwrites have loaded theirs. Returns whether
  // it pulled.
  __device__ bool move() {
    if (!has_rows_to_move() && !args_.always_lists) return false;
    const int last = !OnChip && has_rows_to_move() ? args_.strips.count : first_stage_.last;
    await_first_stage(last);

    const std::int64_t to = start_.rows.begin + kept_before_;
    if (args_.new_to_old.given()) write_indices(to);
    const auto route = [&](int s, int /*run*/) {
      int skip = unmoved_;
      if (s < Function::inputs && (args_.written >> s & 1) != 0) skip = 0;
      if (s < Function::inputs && (args_.external >> s & 1) != 0) skip = kept();
      return run{skip, kept() - skip, view_of(args_.strips, s).from(to + skip)};
    };
    if (OnChip) return rows_.store(first_stage_, 1, route), false;
    const bool pulls = first_stage_.last < last && args_.tiles.is_sparse(kept(), rows_.rows);
    slide(rows_, first_stage_, pulls ? first_stage_.last : last, peers_, 1, route);
    if (pulls) [[unlikely]] {
      const std::uint16_t* list = tile_list() + unmoved_;
      pull<false>(args_.strips,
                  {{first_stage_.last, args_.strips.count},
                   kept() - unmoved_,
                   to + unmoved_,
                   rows_.stage_offset(),
                   rows_.pool_bytes},
                  peers_, [&](int i) { return rows_.first + list[i]; });
    }
    return pulls;
  }

  [[nodiscard]] __device__ int kept() const { return kept_.total; }
  [[nodiscard]] __device__ bool is_shifted() const { return kept_before_ != passed_; }

 private:
  // On a small table the first post says "loaded" too, so that the look-back is the only wait. On a
  // large one the fence for that is slow, and the count goes out ahead of it.
  [[nodiscard]] __device__ bool one_post() const { return OnChip || start_.one_wave; }
  [[nodiscard]] __device__ bool has_rows_to_move() const { return unmoved_ < kept(); }

  // Lets others overwrite the first stage, and lists the kept rows.
  __device__ void get_ready() const {
    if (!one_post() && args_.stores) {
      mover::release();
      peers_.post(first_stage_.last);
    }
    own_rows_.list(keep_, kept_.before_warp, kept(), false);
  }

  // Starts to watch the tiles that strips up to `last` overwrite.
  __device__ void await_first_stage(int last) {
    // With one post, the look-back has already seen the tiles in its window load their first stage.
    const bool seen = one_post() && passed_ - kept_before_ <= look_back_window * rows_.full_rows;
    const int proven = !args_.stores ? last : seen ? first_stage_.last : 0;
    if (proven < last) peers_.watch(start_.tiles, kept_before_, kept(), proven);
    if (!ready_) get_ready();
    // A list that was made only now needs the barrier in `await` too.
    if (!ready_ || proven < first_stage_.last) peers_.await(first_stage_.last);
  }

  __device__ void write_indices(std::int64_t to) const {
    const auto write = [&](auto* out) {
      using Index = std::remove_pointer_t<decltype(out)>;
      fill<unroll_for<Index>>({warp_index(), mover::warps}, out, kept(), [&](int i) {
        return static_cast<Index>(rows_.first) + tile_list()[i];
      });
    };
    if (kept() == 0) return;
    if (args_.new_to_old.bytes == 4) {
      write(static_cast<std::uint32_t*>(args_.new_to_old.data) + to);
    } else {
      write(static_cast<std::uint64_t*>(args_.new_to_old.data) + to);
    }
  }

  const sweep_args& args_;
  const sweep_start& start_;
  std::int64_t passed_;  // rows in earlier tiles
  tile<false> rows_;
  stage first_stage_;
  thread_rows own_rows_;
  handshake peers_;
  bool ready_;  // get_ready() is called, or has been, before the look-back
  mask_word keep_ = 0;
  bit_count kept_{};
  std::int64_t kept_before_ = 0;
  int unmoved_ = 0;  // kept rows that are already in their places
};

template <bool OnChip, class Launch, class Function>
__device__ void sweep(Launch& own, const sweep_args& args, const sweep_start& start,
                      const Function& function) {
  const bool one_wave = OnChip || start.one_wave;
  const auto commit = [&](std::int64_t kept) {
    own.note(OnChip     ? path::sweep_on_chip
             : one_wave ? path::sweep_in_stages
                        : path::sweep_in_waves);
    if (!start.stopped) return args.new_count.store(start.rows.begin + kept);
    args.memory.state->errors.latch(args.table.check(args.table.read()));
  };
  bool rows_move = one_wave;  // on a small table it is cheaper to assume so
  own.for_each_ticket([&](std::uint32_t index) {
    const std::int64_t passed =
        OnChip ? static_cast<int>(index) * start.tiles.long_rows : start.tiles.first_row(index);
    if (passed >= start.rows.end - start.rows.begin) return false;

    swept_tile<Function, OnChip> tile(args, start, index, passed, rows_move);
    tile.test(function);
    tile.publish();
    own.bring(tile.kept());
    if (one_wave) own.leave_early(commit);
    tile.locate();
    rows_move = rows_move || tile.is_shifted();
    if (tile.move() && mover::is_leader()) own.note(path::pull);
    return !one_wave;
  });
  own.leave(commit);
}

template <class Function>
KEEPIF_KERNEL(tuning.move)
sweep_kernel(const __grid_constant__ sweep_args args, const __grid_constant__ Function function) {
  constexpr bool guards = runs_users_code<Function>;
  __shared__ sweep_start start;
  launch<mover, guards> own(
      args.memory, start, [&] { start.read<guards>(args); }, warm(args.strips));
  if (own.spare()) return;
  if (start.on_chip) {
    sweep<true>(own, args, start, function);
  } else {
    sweep<false>(own, args, start, function);
  }
}

}  // namespace keepif::detail::gpu
