// The vector loops, on whole words of 64 rows. Each returns how many words it handled, and leaves
// the rest to the caller's plain loop: a build without Highway handles none.
#pragma once

#include <cstdint>

#include <keepif/detail/key_test.hpp>

#include "host/column_group.hpp"

namespace keepif::detail::cpu::simd {

// The most rows that `compress` writes beyond its result.
inline constexpr int vector_rows = 16;

// Sets a bit of `mask` for each key, of 1, 2, 4 or 8 bytes, that passes.
std::int64_t compare(const void* keys, std::int64_t key_bytes, const key_test& range,
                     std::uint64_t* mask, std::int64_t words);

// The most columns that are worth packing together.
int group_size();

// Whole words of rows, from row `first`.
struct run {
  const column_group& columns;
  std::int64_t first;
  std::int64_t words;
  int ahead = 0;  // how far to fetch, in bytes, if further than the loop would
};

// Whether `compress` is worth using for rows of this size: one number, or three small ones.
bool compresses(std::int64_t bytes);

// Packs the rows whose bit in `mask ^ flip` is set at `to`, and advances it. Where `to` starts at
// or before the rows, no write reaches one that has not been read. Further columns go alongside.
std::int64_t compress(const run& rows, const std::uint64_t* mask, std::uint64_t flip, char*& to);

// `compare` and `compress` in one loop, in which the comparisons hide behind the waits for memory.
std::int64_t sift(const run& keys, const key_test& range, std::uint64_t* mask, char*& to);

// Adds the set bits to `total`.
std::int64_t count(const std::uint64_t* mask, std::int64_t words, std::int64_t& total);

}  // namespace keepif::detail::cpu::simd
