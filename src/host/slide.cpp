// Threads that have whole columns never wait. Those that share a column each take a range of its
// rows, and the first rows of a range, its head, land in the range before. So the head goes to a
// buffer, and is put in place after a barrier. The table is taken in rounds, each as long as the
// buffers allow; once enough rows have left, a round fits in their gap and needs no buffer.
//
// A thread mostly writes where it has just read, in this round or the last. That matters: taking
// short tiles in turn, which writes to lines in another core's cache, takes up to twice as long.
#include "slide.hpp"

#include <cstring>

#include "pack.hpp"
#include "row_copy.hpp"
#include "shares.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

namespace {

// What a thread moves at one time.
struct load {
  strips columns;
  const plane* first;   // of those columns
  std::int64_t offset;  // of a slice in its row
  ending tail;          // exact if another thread has the rows that follow
};

// One thread's part of a slide.
class slider {
 public:
  slider(const plane* columns, const track& path, const siding& aside, const shares& work,
         int share, char* buffers)
      : columns_(columns),
        path_(path),
        aside_(aside),
        work_(work),
        start_(work.start_of(std::min(share, work.count()))),
        end_(work.start_of(std::min(share + 1, work.count()))),
        buffer_(start_.within > 0 ? buffers + work.buffer_offset(share) : nullptr) {}

  void run() {
    while (round_end_ < path_.length()) {
      round_ = round_end_;
      round_end_ = end_of_round();
      move_share();
      if (!work_.buffered()) return;
#pragma omp barrier
      if (head_bytes_ > 0) std::memcpy(head_target_, buffer_, head_bytes_);
      head_bytes_ = 0;
    }
  }

 private:
  // No head may outgrow its buffer. A head is no longer than the gap where it starts, nor than its
  // range, and is not needed if the range lands before the round.
  [[nodiscard]] std::int64_t end_of_round() const {
    if (!work_.buffered()) return path_.length();
    const std::int64_t small_gap = path_.reach(path_.leaving(), work_.buffer_rows()) - round_;
    const std::int64_t rows =
        std::max({static_cast<std::int64_t>(static_cast<double>(small_gap) / work_.deepest_cut()),
                  work_.short_round(), path_.reach(path_.sliding(), round_) - round_});
    return round_ + std::min(rows, path_.length() - round_);
  }

  void move_share() {
    const plane* whole = start_.column;
    if (start_.within > 0) {
      if (start_.column == end_.column) return move_piece(whole, start_.within, end_.within);
      move_piece(whole++, start_.within, 1);
    }
    for_each_group(whole, end_.column, path_.p.begin, [&](const plane* first, const strips& group) {
      move_range({group, first, 0, ending::loose}, round_, round_end_);
    });
    if (end_.within > 0) move_piece(end_.column, 0, end_.within);
  }

  void move_piece(const plane* column, double from, double to) {
    const auto part = [](std::int64_t size, double fraction) {
      return static_cast<std::int64_t>(static_cast<double>(size) * fraction);
    };
    strips piece = strips::of(column->data + path_.p.begin * column->bytes, column->bytes);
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
      return path_.rows(path_.target(from), path_.target(last));
    };
    if (from > round_ && path_.target(to) > round_) {
      const std::int64_t head_end = std::min(to, path_.reach(path_.sliding(), from));
      const row_range head = landing(head_end);
      head_target_ = what.columns.row(head.begin);
      head_bytes_ = (head.end - head.begin) * what.columns.bytes;
      move_rows(what, path_.rows(from, head_end), buffer_);
      from = head_end;
    }
    move_rows(what, path_.rows(from, to), what.columns.row(landing(to).begin));
  }

  // The rows that slide go to `to`. Both sides are taken from a block while it is in the cache.
  void move_rows(const load& what, row_range rows, char* to) const {
    const strips& columns = what.columns;
    const side sliding = path_.sliding();
    if (aside_.outbox == nullptr && aside_.spill == nullptr) {
      pack(columns, sliding, rows, to, what.tail);
      return;
    }
    std::int64_t block = columns.dense() ? tuning::block_bytes / columns.bytes + 1 : 1;
    if (block > 64) block -= block % 64;
    const std::int64_t slid_before = path_.rank(sliding, rows.begin);
    while (rows.begin < rows.end) {
      row_range part = rows;
      if (path_.backwards) {
        rows.end = part.begin = std::max(rows.begin, (rows.end - 1) / block * block);
      } else {
        rows.begin = part.end = std::min(rows.end, (rows.begin / block + 1) * block);
      }
      put_aside(what, part);
      char* out = to + (path_.rank(sliding, part.begin) - slid_before) * columns.pitch;
      if (!path_.backwards) {
        pack(columns, sliding, part, out, what.tail);
        continue;
      }
      char* packed = columns.row(part.begin);
      const std::int64_t bytes = pack(columns, sliding, part, packed, ending::loose) - packed;
      for (int c = 0; c < columns.count && bytes > 0; ++c) {
        std::memmove(columns.alongside(c, out), columns.alongside(c, packed),
                     bytes - (columns.pitch - columns.bytes));
      }
    }
  }

  void put_aside(const load& what, row_range rows) const {
    const side leaving = path_.leaving();
    const std::int64_t before = path_.rank(leaving, rows.begin);
    const std::int64_t count = path_.rank(leaving, rows.end) - before;
    if (count == 0) return;
    std::uint16_t offsets[tuning::sparse_rows];
    const bool sparse =
        count <= tuning::sparse_rows && count * tuning::sparse_ratio <= rows.end - rows.begin;
    if (sparse) leaving.list(rows.begin, rows.end, offsets);

    for (int c = 0; c < what.columns.count; ++c) {
      const strips column = what.columns.only(c);
      const std::ptrdiff_t index = what.first + c - columns_;
      char* to = aside_.outbox != nullptr ? aside_.outbox[index].data + aside_.at * column.pitch
                                          : aside_.spill + index * aside_.spill_pitch;
      to += before * column.pitch + what.offset;
      if (sparse) {
        gather_rows(to, column.row(rows.begin), column.bytes, offsets, static_cast<int>(count));
      } else {
        pack(column, leaving, rows, to, ending::exact);
      }
    }
  }

  const plane* columns_;
  const track& path_;
  const siding& aside_;
  const shares& work_;
  shares::cut start_;
  shares::cut end_;
  char* buffer_;
  std::int64_t round_ = 0;  // its first position
  std::int64_t round_end_ = 0;
  char* head_target_ = nullptr;
  std::int64_t head_bytes_ = 0;
};

}  // namespace

void slide(const plane* first, const plane* last, const track& path, const siding& aside,
           const buffer_area& buffers) {
  const auto run = [&](int thread, int threads) {
    const shares work(first, last, threads, buffers.bytes);
    slider(first, path, aside, work, thread, buffers.data).run();
  };
  const int threads = threads_for(path.length() * row_bytes_of(first, last));
  if (threads == 1) return run(0, 1);
#pragma omp parallel num_threads(threads)
  run(omp_get_thread_num(), omp_get_num_threads());
}

}  // namespace keepif::detail::cpu
