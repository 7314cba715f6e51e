#include "pack.hpp"

#include <cstring>

#include "row_copy.hpp"
#include "threads.hpp"
#include "tuning.hpp"

namespace keepif::detail::cpu {

namespace {

// Extract, partition and split take a large table in blocks, and first pick out the rows that
// leave, which the processor cannot foresee. So packing one block fetches the next, this many bytes
// on.
int next_block(const column_group& from, side chosen, row_range rows) {
  const std::int64_t bytes = (rows.end - rows.begin) * from.pitch;
  if (!chosen.streams) return 0;
  return bytes <= tuning::most_block_bytes ? static_cast<int>(bytes) : 0;
}

// For long runs of adjacent rows.
char* pack_runs(const column_group& from, side chosen, row_range rows, char* to) {
  const auto next = [&](side of, std::int64_t row) {
    std::int64_t w = row / 64;
    std::uint64_t bits = of.word(w) & ~std::uint64_t{0} << row % 64;
    while (bits == 0 && ++w * 64 < rows.end) bits = of.word(w);
    return std::min(w * 64 + std::countr_zero(bits), rows.end);
  };
  while (rows.begin < rows.end) {
    const std::int64_t first = next(chosen, rows.begin);
    if (first == rows.end) break;
    rows.begin = next({chosen.mask, ~chosen.flip}, first);
    const std::int64_t bytes = (rows.begin - first) * from.bytes;
    for (int c = 0; c < from.count; ++c) {
      std::memmove(from.alongside(c, to), from.data[c] + first * from.bytes, bytes);
    }
    to += bytes;
  }
  return to;
}

// For few rows, whose list the columns share.
char* pack_listed(const column_group& from, side chosen, row_range rows, char* to) {
  for_each_chunk(rows.begin, rows.end, [&](std::int64_t first, int size) {
    row_list offsets;
    const int count = chosen.list(first, first + size, offsets);
    for (int c = 0; c < from.count; ++c) {
      gather_rows(from.alongside(c, to), from.data[c] + first * from.bytes, from.bytes,
                  offsets.data(), count);
    }
    to += count * from.bytes;
  });
  return to;
}

char* pack_column(const column_group& from, side chosen, row_range part, char* to) {
  with_row_copy(from.bytes, [&](auto copy) {
    // Locals, which the stores cannot alias.
    const char* data = from.data[0];
    const std::int64_t pitch = from.pitch;
    char* out = to;
    const auto copy_row = [&out, copy, data, pitch](std::int64_t row) {
      copy(out, data + row * pitch);
      out += pitch;
    };
    if (chosen.streams && from.dense() && pitch >= tuning::min_fetched_bytes) {
      const char* ahead = data + std::max(next_block(from, chosen, part), tuning::prefetch_bytes);
      chosen.for_each(part.begin, part.end, [=](std::int64_t row) {
        // Twice its own bytes, which covers most of the rows that are skipped.
        for (int line = 0; line < 2 * pitch; line += 64) fetch(ahead + row * pitch + line);
        copy_row(row);
      });
    } else {
      chosen.for_each(part.begin, part.end, copy_row);
    }
    to = out;
  });
  return to;
}

char* pack_plainly(const column_group& from, side chosen, row_range rows, char* to) {
  if (rows.begin == rows.end) return to;
  for (int c = 1; c < from.count; ++c)
    pack_column(from.only(c), chosen, rows, from.alongside(c, to));
  return pack_column(from, chosen, rows, to);
}

std::int64_t next_word(std::int64_t row) { return (row + 63) / 64 * 64; }

// The last start of a word, from `first` on, after which enough rows are chosen to cover what a
// vector overshoots.
std::int64_t last_covered(side chosen, std::int64_t first, std::int64_t last) {
  std::int64_t w = next_word(last) / 64;
  for (int after = 0; after < simd::vector_rows && w * 64 > first;) {
    after += std::popcount(chosen.within(--w, first, last));
  }
  return w * 64;
}

}  // namespace

char* pack(const column_group& from, side chosen, row_range rows, char* to, ending tail) {
  // The vector loops fetch ahead and in several columns, which no other way makes up for, unless
  // their rows are too narrow to keep up with the memory.
  const bool vectors_win = chosen.streams && from.bytes >= 4 && simd::compresses(from.bytes);
  if (from.dense() && !vectors_win) {
    const auto bytes = static_cast<float>(from.bytes);
    const float least_run =
        simd::compresses(from.bytes)
            ? std::min(tuning::vector_run_rows, tuning::vector_run_bytes / bytes)
            : std::min(tuning::run_rows, tuning::run_bytes / bytes);
    const float gaps = 1 - chosen.share;
    const auto length = static_cast<float>(rows.end - rows.begin);
    // The ends of a short range cannot go as vectors, which favours runs.
    if (gaps * least_run < 1 || gaps * length < tuning::few_gaps)
      return pack_runs(from, chosen, rows, to);
    if (chosen.share * tuning::sparse_ratio < 1) return pack_listed(from, chosen, rows, to);
  }
  if (const std::int64_t first = next_word(rows.begin);
      from.dense() && simd::compresses(from.bytes) && first < rows.end) {
    to = pack_plainly(from, chosen, {rows.begin, first}, to);
    const std::int64_t end =
        tail == ending::exact ? last_covered(chosen, first, rows.end) : rows.end;
    rows.begin = first + 64 * simd::compress(
                                  {from, first, (end - first) / 64, next_block(from, chosen, rows)},
                                  chosen.mask + first / 64, chosen.flip, to);
  }
  return pack_plainly(from, chosen, rows, to);
}

}  // namespace keepif::detail::cpu
