#pragma once

#include <cstdint>
#include <cstring>

namespace keepif::detail::cpu {

// Copies a row of Size to 2 * Size bytes as two overlapping words, with no call and no branch.
template <std::size_t Size>
struct two_word_copy {
  std::int64_t second;  // where the second word starts

  void operator()(char* to, const char* from) const {
    char words[2][Size];
    std::memcpy(words[0], from, Size);
    std::memcpy(words[1], from + second, Size);
    std::memcpy(to, words[0], Size);
    std::memcpy(to + second, words[1], Size);
  }
};

// Calls `body` with the fastest copy(to, from) for rows of `bytes`. A row may be copied to itself.
template <std::size_t Size = 1, class Body>
void with_row_copy(std::int64_t bytes, Body body) {
  constexpr auto size = static_cast<std::int64_t>(Size);
  if (bytes == size) {
    body([](char* to, const char* from) { std::memmove(to, from, Size); });
  } else if constexpr (Size < 64) {
    if (bytes < 2 * size) return body(two_word_copy<Size>{bytes - size});
    with_row_copy<2 * Size>(bytes, body);
  } else {
    body([bytes](char* to, const char* from) { std::memmove(to, from, bytes); });
  }
}

// Copies the rows at `from` that `offsets` names to adjacent rows at `to`.
inline void gather_rows(char* to, const char* from, std::int64_t bytes,
                        const std::uint16_t* offsets, int rows) {
  with_row_copy(bytes, [=](auto copy) {
    for (int i = 0; i < rows; ++i) copy(to + i * bytes, from + offsets[i] * bytes);
  });
}

}  // namespace keepif::detail::cpu
