#include "pack.hpp"

#include <algorithm>
#include <cstring>

#include "row_copy.hpp"
#include "simd.hpp"
#include "tuning.hpp"

namespace keepif::detail::cpu {

namespace {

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

char* pack_plainly(const strip& from, side chosen, std::int64_t first, std::int64_t last,
                   char* to) {
  if (first == last) return to;
  with_row_copy(from.bytes, [&](auto copy) {
    const strip rows = from;  // locals, which the stores cannot alias
    const std::int64_t few_gaps =
        rows.pitch == rows.bytes ? rows.bytes / tuning::bytes_per_gap : -1;
    char* out = to;
    for (std::int64_t w = first / 64; w * 64 < last; ++w) {
      std::uint64_t bits = chosen.within(w, first, last);
      const char* word_rows = rows.row(w * 64);
      if (__builtin_popcountll(~bits) <= few_gaps) {
        out = copy_runs(out, word_rows, bits, rows.bytes);
        continue;
      }
      for (; bits != 0; bits &= bits - 1, out += rows.pitch) {
        copy(out, word_rows + __builtin_ctzll(bits) * rows.pitch);
      }
    }
    to = out;
  });
  return to;
}

std::int64_t next_word(std::int64_t row) { return (row + 63) / 64 * 64; }

// The last start of a word, from `first` on, after which enough rows are chosen to cover what a
// vector overshoots.
std::int64_t last_covered(side chosen, std::int64_t first, std::int64_t last) {
  std::int64_t w = next_word(last) / 64;
  for (int after = 0; after < simd::vector_rows && w * 64 > first;) {
    after += __builtin_popcountll(chosen.within(--w, first, last));
  }
  return w * 64;
}

}  // namespace

char* pack(const strip& from, side chosen, std::int64_t first, std::int64_t last, char* to,
           ending tail) {
  if (from.pitch == from.bytes && next_word(first) < last) {
    to = pack_plainly(from, chosen, first, next_word(first), to);
    first = next_word(first);
    const std::int64_t end = tail == ending::exact ? last_covered(chosen, first, last) : last;
    first += 64 * simd::compress({{{from.data}, 1, from.bytes}, first, (end - first) / 64},
                                 chosen.mask + first / 64, chosen.flip, to);
  }
  return pack_plainly(from, chosen, first, last, to);
}

void compact_columns(const plan& p, const simd::group& columns) {
  char* to = columns.data[0] + (p.begin + p.first_dropped - p.gap) * columns.bytes;
  const auto pack_each = [&](std::int64_t first, std::int64_t last) {
    char* end = nullptr;
    for (int c = columns.count - 1; c >= 0; --c) {
      const strip column{columns.data[c] + p.begin * columns.bytes, columns.bytes, columns.bytes};
      end = pack_plainly(column, p.keeps(), first, last, columns.alongside(c, to));
    }
    to = end;
  };
  const std::int64_t aligned = std::min(p.rows, next_word(p.first_dropped));
  pack_each(p.first_dropped, aligned);
  const std::int64_t words = simd::compress({columns, p.begin + aligned, (p.rows - aligned) / 64},
                                            p.mask + aligned / 64, 0, to);
  pack_each(aligned + 64 * words, p.rows);
}

}  // namespace keepif::detail::cpu
