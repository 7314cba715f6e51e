// The rivals are templates, so each row width of the suite needs a type.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "cell.hpp"

namespace bench {

template <class Word, int Count>
struct words {
  Word word[Count];
};

struct alignas(16) quad {
  std::uint32_t word[4];
};

template <class Body>
void with_row_type(int bytes, Body body) {
  switch (bytes) {
    case 1:
      return body(std::uint8_t{});
    case 2:
      return body(std::uint16_t{});
    case 3:
      return body(words<std::uint8_t, 3>{});
    case 4:
      return body(std::uint32_t{});
    case 8:
      return body(std::uint64_t{});
    case 12:
      return body(words<std::uint32_t, 3>{});
    case 16:
      return body(quad{});
    case 24:
      return body(words<std::uint64_t, 3>{});
    case 32:
      return body(words<quad, 2>{});
    case 44:
      return body(words<std::uint32_t, 11>{});
    case 180:
      return body(words<std::uint32_t, 45>{});
    default:
      throw std::logic_error("no type for this row width");
  }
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
BENCH_HOST_DEVICE inline std::uint32_t content(int column, std::int64_t row, int word) {
  return mix(static_cast<std::uint32_t>(row) * 47U + word + 0x9e3779b9U * column) & ~(1U << 30);
}

}  // namespace bench
