#include "pack.hpp"

#include <cstring>

#include "row_copy.hpp"
#include "tuning.hpp"

namespace keepif::detail::cpu {

namespace {

// Packs the rows of one word of a mask, a run of adjacent rows at a time.
char* copy_runs(char* to, const char* rows, std::uint64_t bits, std::int64_t bytes) {
  while (bits != 0) {
    const std::uint64_t carried = bits + (bits & -bits);  // clears the first run
    const int first = std::countr_zero(bits);
    const int last = carried != 0 ? std::countr_zero(carried) : 64;
    std::memmove(to, rows + first * bytes, (last - first) * bytes);
    to += (last - first) * bytes;
    bits &= carried;
  }
  return to;
}

char* pack_column(const column_group& from, side chosen, row_range part, char* to) {
  with_row_copy(from.bytes, [&](auto copy) {
    // Locals, which the stores cannot alias.
    const auto [first, last] = part;
    const char* data = from.data[0];
    const std::int64_t pitch = from.pitch;
    const std::int64_t few_gaps = from.dense() ? pitch / tuning::bytes_per_gap : -1;
    char* out = to;
    for (std::int64_t w = first / 64; w * 64 < last; ++w) {
      std::uint64_t bits = chosen.within(w, first, last);
      const char* word_rows = data + w * 64 * pitch;
      if (std::popcount(~bits) <= few_gaps) {
        out = copy_runs(out, word_rows, bits, pitch);
        continue;
      }
      for (; bits != 0; bits &= bits - 1, out += pitch) {
        copy(out, word_rows + std::countr_zero(bits) * pitch);
      }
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
  if (const std::int64_t first = next_word(rows.begin); from.dense() && first < rows.end) {
    to = pack_plainly(from, chosen, {rows.begin, first}, to);
    const std::int64_t end =
        tail == ending::exact ? last_covered(chosen, first, rows.end) : rows.end;
    rows.begin = first + 64 * simd::compress({from, first, (end - first) / 64},
                                             chosen.mask + first / 64, chosen.flip, to);
  }
  return pack_plainly(from, chosen, rows, to);
}

}  // namespace keepif::detail::cpu
