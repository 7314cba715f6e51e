// Many rivals are templates, and need a type for each width of row.
#pragma once

#include <cstdint>

#include "cell.hpp"

namespace bench {

template <class Word, int Count>
struct words {
  Word word[Count];
};

struct alignas(16) quad {
  std::uint32_t word[4];
};

// Calls `body` with a value of a type of that width. Returns false if there is none.
template <class Body>
bool with_row_type(int bytes, Body body) {
  const auto fits = [&](auto type) {
    if (bytes == sizeof type) body(type);
    return bytes == sizeof type;
  };
  return fits(std::uint32_t{}) || fits(std::uint64_t{}) || fits(std::uint8_t{}) ||
         fits(std::uint16_t{}) || fits(words<std::uint8_t, 3>{}) ||
         fits(words<std::uint32_t, 3>{}) || fits(quad{}) || fits(words<std::uint64_t, 3>{}) ||
         fits(words<quad, 2>{}) || fits(words<std::uint32_t, 11>{}) ||
         fits(words<std::uint32_t, 45>{});
}

// Calls `body` with a value of the key's type. A row is kept if its key is above zero.
template <class Body>
void with_key_type(const shape& columns, Body body) {
  if (columns.key_bytes() == 1) return body(std::uint8_t{});
  if (columns.key_bytes() == 4) return body(float{});
  return body(double{});
}

// The contents of a table, so that a result can be checked without keeping a copy. No word is a
// NaN.
BENCH_HOST_DEVICE inline std::uint32_t content(int column, std::int64_t row, std::uint32_t word) {
  return mix(static_cast<std::uint32_t>(row) * 0x2c1b3c6dU + word + 0x9e3779b9U * column) &
         ~(1U << 30);
}

}  // namespace bench
