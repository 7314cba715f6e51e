// Threads that have whole columns never wait. Those that share a column each take a range of its
// rows, and the first rows of a range, its head, land in the range before. So the head goes to a
// buffer, and is put in place in the next round. The table is taken in rounds, each as long as the
// buffers allow; once enough rows have left, a round fits in their gap and needs no buffer.
//
// A thread mostly writes where it has just read, in this round or the last. That matters: taking
// short tiles in turn, which writes to lines in another core's cache, takes up to twice as long.
#include "slide.hpp"

#include <sched.h>

#include <atomic>
#include <cstring>

#include "core/paths.hpp"
#include "pack.hpp"
#include "row_copy.hpp"
#include "shares.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

namespace {

// What a thread moves at one time.
struct load {
  column_group columns;
  const plane* first;   // of those columns
  std::int64_t offset;  // of a slice in its row
  ending tail;          // exact if another thread has the rows that follow
};

// What lasts of a share from one round to the next. Any thread may claim its next round.
struct alignas(64) share_state {
  std::int64_t rounds_claimed;  // atomic
  char* head_target;
  std::int64_t head_bytes;
};

// No head may outgrow its buffer. A head is no longer than the gap where it starts, nor than its
// range, and is not needed if the range lands before the round.
std::int64_t end_of_round(const track& way, const shares& work, std::int64_t start) {
  if (!work.buffered() || start == way.length()) return way.length();
  const std::int64_t small_gap = way.reach(way.leaving(), work.buffer_rows()) - start;
  const std::int64_t rows =
      std::max({static_cast<std::int64_t>(static_cast<double>(small_gap) / work.deepest_cut()),
                work.short_round(), way.reach(way.sliding(), start) - start});
  return start + std::min(rows, way.length() - start);
}

// The rows that leave a block. In a short table, all columns share them.
struct leavers {
  row_range rows{0, 0};
  std::int64_t before = 0;
  std::int64_t count = 0;
  bool sparse = false;  // and so they are listed
  row_list offsets;
};

// One share of a slide.
class slider {
 public:
  slider(const plane* columns, const track& way, const aside_area& aside, const shares& work,
         int share, char* buffers, share_state& state)
      : columns_(columns),
        way_(way),
        aside_(aside),
        work_(work),
        start_(work.start_of(share)),
        end_(work.start_of(share + 1)),
        buffer_(start_.within > 0 ? buffers + work.buffer_offset(share) : nullptr),
        state_(state) {}

  // The round before must have ended in all shares.
  void run_round(std::int64_t first, std::int64_t last) {
    if (state_.head_bytes > 0) std::memcpy(state_.head_target, buffer_, state_.head_bytes);
    state_.head_bytes = 0;
    round_ = first;
    round_end_ = last;
    if (first < last) move_share();
  }

 private:
  void move_share() {
    const plane* whole = start_.column;
    if (start_.within > 0) {
      if (start_.column == end_.column) return move_piece(whole, start_.within, end_.within);
      move_piece(whole++, start_.within, 1);
    }
    const row_range rows = way_.rows(round_, round_end_);
    const std::int64_t to = way_.rows(way_.target(round_), way_.target(round_end_)).begin;
    for_each_group({whole, end_.column}, way_.p.begin,
                   [&](const plane* first, const column_group& group) {
                     move_rows({group, first, 0, ending::loose}, rows, group.row(to));
                   });
    if (end_.within > 0) move_piece(end_.column, 0, end_.within);
  }

  void move_piece(const plane* column, double from, double to) {
    const auto part = [](std::int64_t size, double fraction) {
      return static_cast<std::int64_t>(static_cast<double>(size) * fraction);
    };
    column_group piece =
        column_group::of(column->data + way_.p.begin * column->bytes, column->bytes);
    if (!work_.sliced()) {
      const std::int64_t rows = round_end_ - round_;
      return move_range({piece, column, 0, ending::exact}, round_ + part(rows, from),
                        round_ + part(rows, to));
    }
    const std::int64_t offset = part(column->bytes, from);
    piece.data[0] += offset;
    piece.bytes = part(column->bytes, to) - offset;
    if (piece.bytes > 0) move_range({piece, column, offset, ending::exact}, round_, round_end_);
  }

  void move_range(const load& what, std::int64_t from, std::int64_t to) {
    const auto landing = [&](std::int64_t last) {
      return way_.rows(way_.target(from), way_.target(last));
    };
    if (from > round_ && way_.target(to) > round_) {
      const std::int64_t head_end = std::min(to, way_.reach(way_.sliding(), from));
      const row_range head = landing(head_end);
      state_.head_target = what.columns.row(head.begin);
      state_.head_bytes = (head.end - head.begin) * what.columns.bytes;
      move_rows(what, way_.rows(from, head_end), buffer_);
      from = head_end;
    }
    move_rows(what, way_.rows(from, to), what.columns.row(landing(to).begin));
  }

  // The rows that slide go to `to`. Both sides are taken from a block while it is in the cache.
  void move_rows(const load& what, row_range rows, char* to) {
    const column_group& columns = what.columns;
    const side sliding = way_.sliding();
    if (aside_.outbox == nullptr && aside_.spill == nullptr) {
      pack(columns, sliding, rows, to, what.tail);
      return;
    }
    std::int64_t block = columns.dense() ? tuning::block_bytes / columns.bytes + 1 : 1;
    if (block > 64) block -= block % 64;
    while (rows.begin < rows.end) {
      row_range part = rows;
      if (way_.backwards) {
        rows.end = part.begin = std::max(rows.begin, (rows.end - 1) / block * block);
      } else {
        rows.begin = part.end = std::min(rows.end, (rows.begin / block + 1) * block);
      }
      put_aside(what, part);
      if (!way_.backwards) {
        to = pack(columns, sliding, part, to, what.tail);
        continue;
      }
      char* out =
          to + (way_.rank(sliding, part.begin) - way_.rank(sliding, rows.begin)) * columns.pitch;
      char* packed = columns.row(part.begin);
      const std::int64_t bytes = pack(columns, sliding, part, packed, ending::loose) - packed;
      for (int c = 0; c < columns.count && bytes > 0; ++c) {
        std::memmove(columns.alongside(c, out), columns.alongside(c, packed),
                     bytes - (columns.pitch - columns.bytes));
      }
    }
  }

  void put_aside(const load& what, row_range rows) {
    const side leaving = way_.leaving();
    if (rows.begin != listed_.rows.begin || rows.end != listed_.rows.end) {
      listed_.rows = rows;
      listed_.before = way_.rank(leaving, rows.begin);
      listed_.count = way_.rank(leaving, rows.end) - listed_.before;
      listed_.sparse = listed_.count <= tuning::chunk_rows &&
                       listed_.count * tuning::sparse_ratio <= rows.end - rows.begin;
      if (listed_.sparse) leaving.list(rows.begin, rows.end, listed_.offsets);
    }
    const auto& [same, before, count, sparse, offsets] = listed_;
    if (count == 0) return;

    for (int c = 0; c < what.columns.count; ++c) {
      const column_group column = what.columns.only(c);
      const std::ptrdiff_t index = what.first + c - columns_;
      char* to = aside_.outbox != nullptr ? aside_.outbox[index].data + aside_.at * column.pitch
                                          : aside_.spill + index * aside_.spill_pitch;
      to += before * column.pitch + what.offset;
      if (sparse) {
        gather_rows(to, column.row(rows.begin), column.bytes, offsets.data(),
                    static_cast<int>(count));
      } else {
        pack(column, leaving, rows, to, ending::exact);
      }
    }
  }

  const plane* columns_;
  const track& way_;
  const aside_area& aside_;
  const shares& work_;
  shares::cut start_;
  shares::cut end_;
  char* buffer_;
  share_state& state_;
  std::int64_t round_ = 0;  // its first position
  std::int64_t round_end_ = 0;
  leavers listed_;
};

}  // namespace

// A round ends when its shares are done, whichever threads did them. One that has lost its core
// therefore holds up the others only if it had begun a share.
void slide(std::span<const plane> columns, const track& way, const aside_area& aside,
           const buffer_area& buffers) {
  const plane* first = columns.data();
  const plane* last = first + columns.size();
  const int threads = threads_for(way.length() * row_bytes_of(first, last));
  share_state states[max_threads];
  std::fill_n(states, threads, share_state{});
  alignas(64) std::atomic<std::int64_t> shares_done = 0;

  run_team(threads, [&](int thread, int team) {
    const shares work(first, last, team, buffers.bytes);
    if (thread >= work.count()) return;
    if (thread == 0 && work.buffered()) note(path::buffered_rounds);
    if (thread == 0 && team > 1 && work.sliced()) note(path::sliced_rows);
    const auto slider_of = [&](int share) {
      return slider(first, way, aside, work, share, buffers.data, states[share]);
    };
    slider own = slider_of(thread);

    // The last round is empty, and only puts the heads in place.
    for (std::int64_t round = 0, start = 0;; ++round) {
      const std::int64_t end = end_of_round(way, work, start);
      const bool is_last = !work.buffered() || start == end;
      const auto ended = [&] { return shares_done >= (round + 1) * work.count(); };
      const auto claim = [&](int share) {
        std::int64_t expected = round;
        return std::atomic_ref(states[share].rounds_claimed)
            .compare_exchange_strong(expected, round + 1);
      };
      if (claim(thread)) own.run_round(start, end), ++shares_done;
      for (int poll = 0; poll < tuning::round_polls && !ended();) ++poll;
      for (int share = 0; share < work.count() && !ended(); ++share) {
        if (claim(share)) slider_of(share).run_round(start, end), ++shares_done;
      }
      if (is_last) return;
      while (!ended()) sched_yield();
      start = end;
    }
  });
}

}  // namespace keepif::detail::cpu
