// The stable moves. One side of a plan slides within its column, and the other may go elsewhere.
#include <atomic>
#include <cstring>
#include <thread>

#include "move.hpp"
#include "row_copy.hpp"
#include "simd.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

namespace {

// A column, or a slice of the bytes of a very wide one, from the plan's first row.
struct strip {
  char* data;
  std::int64_t pitch;
  std::int64_t bytes;

  [[nodiscard]] char* row(std::int64_t index) const { return data + index * pitch; }
};

// Packs the rows of one word of a mask, a run of adjacent rows at a time.
char* copy_runs(char* to, const char* rows, std::uint64_t bits, std::int64_t bytes) {
  while (bits != 0) {
    const std::uint64_t carried = bits + (bits & -bits);  // clears the first run
    const int first = __builtin_ctzll(bits);
    const int last = carried != 0 ? __builtin_ctzll(carried) : 64;
    std::memmove(to, rows + first * bytes, (last - first) * bytes);
    to += (last - first) * bytes;
    bits &= carried;
  }
  return to;
}

// Packs the rows of `chosen` in [first, last) at `to`, and returns their end. It may write
// simd::overshoot bytes more, but if `to` trails the rows, only over rows that it has read.
char* pack(const strip& from, side chosen, std::int64_t first, std::int64_t last, char* to) {
  const bool dense = from.pitch == from.bytes;
  const auto pack_plainly = [&](std::int64_t end) {
    if (first == end) return;
    with_row_copy(from.bytes, [&](auto copy) {
      const strip rows = from;  // locals, which the stores cannot alias
      const std::int64_t few_gaps = rows.bytes / tuning::bytes_per_gap;
      char* out = to;
      for (std::int64_t w = first / 64; w * 64 < end; ++w) {
        std::uint64_t bits = chosen.within(w, first, end);
        const char* word_rows = rows.row(w * 64);
        if (dense && __builtin_popcountll(~bits) <= few_gaps) {
          out = copy_runs(out, word_rows, bits, rows.bytes);
          continue;
        }
        for (; bits != 0; bits &= bits - 1, out += rows.bytes) {
          copy(out, word_rows + __builtin_ctzll(bits) * rows.pitch);
        }
      }
      to = out;
    });
    first = end;
  };
  if (first % 64 != 0) pack_plainly(std::min(last, first / 64 * 64 + 64));
  if (dense) {
    first += 64 * simd::compress(from.row(first), from.bytes, chosen.mask + first / 64, chosen.flip,
                                 (last - first) / 64, to);
  }
  pack_plainly(last);
  return to;
}

// Where one side's rows go: `count` rows from `to` on, as far apart as they were.
struct flow {
  side rows;
  char* to;
  std::int64_t count;
};

// Threads draw tiles in order, and each packs its tile in a buffer. It writes the buffer out once
// all earlier tiles have been packed, which also tells it where. Going backwards, the last tile
// comes first.
class tile_mover {
 public:
  tile_mover(const strip& from, const plan& p, const flow* flows, int flow_count, bool backwards)
      : from_(from),
        plan_(p),
        flows_(flows),
        flow_count_(flow_count),
        backwards_(backwards),
        tile_rows_(tuning::buffer_bytes / from.bytes >= 64
                       ? tuning::buffer_bytes / from.bytes / 64 * 64
                       : tuning::buffer_bytes / from.bytes),
        first_tile_(p.first_dropped / tile_rows_),
        tiles_((p.rows - 1) / tile_rows_ + 1 - first_tile_) {}

  void work() {
    for (std::int64_t ticket = 0; (ticket = drawn_.fetch_add(1)) < tiles_;) move(ticket);
  }

 private:
  void move(std::int64_t ticket) {
    const std::int64_t tile = first_tile_ + (backwards_ ? tiles_ - 1 - ticket : ticket);
    const std::int64_t first = std::max(tile * tile_rows_, plan_.first_dropped);
    const std::int64_t last = std::min((tile + 1) * tile_rows_, plan_.rows);
    alignas(64) char buffer[tuning::buffer_bytes + simd::overshoot];
    char* packed[3] = {buffer};
    for (int i = 0; i < flow_count_; ++i) {
      packed[i + 1] = pack(from_, flows_[i].rows, first, last, packed[i]);
    }

    std::int64_t rows[2] = {};
    std::int64_t at[2] = {};
    for (int i = 0; i < flow_count_; ++i) rows[i] = (packed[i + 1] - packed[i]) / from_.bytes;
    for (int spins = 0; turn_.load(std::memory_order_acquire) != ticket; ++spins) {
      if (spins > 4096) std::this_thread::yield();  // the thread before may have no core
    }
    for (int i = 0; i < flow_count_; ++i) {
      at[i] = backwards_ ? flows_[i].count - placed_[i] - rows[i] : placed_[i];
      placed_[i] += rows[i];
    }
    turn_.store(ticket + 1, std::memory_order_release);

    for (int i = 0; i < flow_count_; ++i)
      write(flows_[i].to + at[i] * from_.pitch, packed[i], rows[i]);
  }

  void write(char* to, const char* packed, std::int64_t rows) const {
    if (from_.pitch == from_.bytes) {
      if (rows > 0) std::memcpy(to, packed, rows * from_.bytes);
      return;
    }
    for (std::int64_t i = 0; i < rows; ++i) {
      std::memcpy(to + i * from_.pitch, packed + i * from_.bytes, from_.bytes);
    }
  }

  strip from_;
  const plan& plan_;
  const flow* flows_;
  int flow_count_;
  bool backwards_;
  std::int64_t tile_rows_;
  std::int64_t first_tile_;
  std::int64_t tiles_;
  alignas(64) std::atomic<std::int64_t> drawn_{0};
  alignas(64) std::atomic<std::int64_t> turn_{0};
  std::int64_t placed_[2] = {};  // guarded by turn_
};

strip strip_of(const plane& column, const plan& p) {
  return {column.data + p.begin * column.bytes, column.bytes, column.bytes};
}

std::int64_t moving_rows(const plan& p) { return p.rows - p.first_dropped; }

flow kept_in_place(const strip& column, const plan& p) {
  return {p.keeps(), column.row(p.first_dropped - p.gap), p.kept - p.first_dropped};
}

// Compacts two columns of one width together.
void compact_twins(const strip& a, const strip& b, const plan& p) {
  const std::int64_t aligned = std::min(p.rows, (p.first_dropped + 63) / 64 * 64);
  char* to = pack(a, p.keeps(), p.first_dropped, aligned, kept_in_place(a, p).to);
  pack(b, p.keeps(), p.first_dropped, aligned, kept_in_place(b, p).to);
  const std::int64_t done =
      aligned + 64 * simd::compress(a.row(aligned), a.bytes, p.mask + aligned / 64, 0,
                                    (p.rows - aligned) / 64, to, b.row(aligned));
  pack(a, p.keeps(), done, p.rows, to);
  pack(b, p.keeps(), done, p.rows, b.data + (to - a.data));
}

template <int Count>
void move_by_tiles(const strip& column, const plan& p, const flow (&flows)[Count], int threads,
                   bool backwards = false) {
  for (std::int64_t offset = 0; offset < column.bytes; offset += tuning::buffer_bytes) {
    flow sliced[Count];
    for (int i = 0; i < Count; ++i)
      sliced[i] = {flows[i].rows, flows[i].to + offset, flows[i].count};
    const strip slice{column.data + offset, column.pitch,
                      std::min(column.bytes - offset, tuning::buffer_bytes)};
    tile_mover mover(slice, p, sliced, Count, backwards);
    for_each_index(threads, threads, [&](std::int64_t /*thread*/) { mover.work(); });
  }
}

// Calls body(plane, threads). Whole planes go to threads where that keeps them all busy, because
// those need not wait for each other; otherwise the threads share each plane.
template <class Body>
void for_each_plane(const table_data& t, std::int64_t rows, Body body) {
  const int threads = threads_for(rows * t.row_bytes);
  const auto planes = static_cast<std::int64_t>(t.planes.size());
  std::int64_t shared = 0;
  for (std::int64_t left = t.row_bytes; shared < planes; left -= t.planes[shared++].bytes) {
    const std::int64_t bytes = t.planes[shared].bytes;
    if (bytes * threads <= left || threads_for(rows * bytes) == 1) break;
    body(shared, threads_for(rows * bytes));
  }
  for_each_index(static_cast<int>(std::clamp<std::int64_t>(planes - shared, 1, threads)),
                 planes - shared, [&](std::int64_t i) { body(shared + i, 1); });
}

}  // namespace

void copy_bytes(char* to, const char* from, std::int64_t bytes) {
  for_each_range(threads_for(bytes), bytes, [&](std::int64_t first, std::int64_t last) {
    std::memcpy(to + first, from + first, last - first);
  });
}

void compact_rows(const table_data& t, const plan& p) {
  if (p.kept == p.first_dropped) return;
  // Planes of one width are either both shared between threads, or neither is.
  const std::size_t all_threads = threads_for(moving_rows(p) * t.row_bytes);
  const bool pairs = all_threads == 1 || t.planes.size() >= 4 * all_threads;
  for_each_plane(t, moving_rows(p), [&](std::size_t index, int threads) {
    const strip column = strip_of(t.planes[index], p);
    const std::size_t twin = index ^ 1;
    if (pairs && threads == 1 && twin < t.planes.size() && t.planes[twin].bytes == column.bytes) {
      if (index < twin) compact_twins(column, strip_of(t.planes[twin], p), p);
    } else if (threads == 1) {
      pack(column, p.keeps(), p.first_dropped, p.rows, kept_in_place(column, p).to);
    } else {
      move_by_tiles(column, p, {kept_in_place(column, p)}, threads);
    }
  });
}

void extract_rows(const table_data& t, const plan& p, const table_data& outbox, std::int64_t at) {
  if (p.dropped() == 0) return;
  for_each_plane(t, moving_rows(p), [&](std::int64_t index, int threads) {
    const strip column = strip_of(t.planes[index], p);
    const flow leaving{p.drops(), outbox.planes[index].data + at * column.bytes, p.dropped()};
    move_by_tiles(column, p, {kept_in_place(column, p), leaving}, threads);
  });
}

// The larger side slides, and the smaller is spilled and copied back.
void partition_rows(const table_data& t, const plan& p, char* spill) {
  if (p.kept == p.first_dropped) return;
  for (const plane& each : t.planes) {
    const strip column = strip_of(each, p);
    const flow kept = kept_in_place(column, p);
    const flow dropped{p.drops(), column.row(p.kept), p.dropped()};
    const bool backwards = dropped.count > kept.count;
    const flow& smaller = backwards ? kept : dropped;
    move_by_tiles(column, p, {backwards ? dropped : kept, flow{smaller.rows, spill, smaller.count}},
                  threads_for(moving_rows(p) * column.bytes), backwards);
    copy_bytes(smaller.to, spill, smaller.count * column.bytes);
  }
}

}  // namespace keepif::detail::cpu
