#pragma once

#include <cstdint>
#include <cstring>

namespace keepif::detail::cpu {

// Copies a row as `Count` words, of which the last may overlap the one before: no call and no
// branch.
template <std::size_t Size, std::size_t Count>
struct word_copy {
  std::int64_t last;  // where the last word starts

  void operator()(char* to, const char* from) const {
    struct {
      char bytes[Size];
    } words[Count];
    const auto start = [&](std::size_t i) {
      return i + 1 < Count ? static_cast<std::int64_t>(i * Size) : last;
    };
    for (std::size_t i = 0; i < Count; ++i) std::memcpy(&words[i], from + start(i), Size);
    for (std::size_t i = 0; i < Count; ++i) std::memcpy(to + start(i), &words[i], Size);
  }
};

// Calls `body` with the fastest copy(to, from) for rows of `bytes`. A row may be copied to itself.
template <std::size_t Size = 1, std::size_t Count = 2, class Body>
void with_row_copy(std::int64_t bytes, Body body) {
  constexpr auto size = static_cast<std::int64_t>(Size);
  if (Count == 2 && bytes == size) {
    body([](char* to, const char* from) { std::memmove(to, from, Size); });
  } else if constexpr (Size < 16) {
    if (bytes < 2 * size) return body(word_copy<Size, 2>{bytes - size});
    with_row_copy<2 * Size>(bytes, body);
  } else if constexpr (Count <= 8) {
    if (bytes <= static_cast<std::int64_t>(Count) * size)
      return body(word_copy<Size, Count>{bytes - size});
    with_row_copy<Size, Count + 1>(bytes, body);
  } else {
    body([bytes](char* to, const char* from) { std::memmove(to, from, bytes); });
  }
}

// Asks for memory that will soon be needed. Any address will do.
inline void fetch(const char* address) { __builtin_prefetch(address, 0, 2); }

// Copies the rows at `from` that `offsets` names to adjacent rows at `to`. If `more` are to follow
// them there, it fetches their places.
inline void gather_rows(char* to, const char* from, std::int64_t bytes,
                        const std::uint16_t* offsets, int rows, bool more = false) {
  with_row_copy(bytes, [=](auto copy) {
    for (int i = 0; i < rows; ++i) {
      if (more) fetch(to + (i + rows) * bytes);
      copy(to + i * bytes, from + offsets[i] * bytes);
    }
  });
}

}  // namespace keepif::detail::cpu
