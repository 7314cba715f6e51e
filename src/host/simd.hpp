// The vector loops, on whole words of 64 rows. Each returns how many words it handled, and leaves
// the rest to the caller's plain loop: a build without Highway handles none.
#pragma once

#include <cstdint>

#include <keepif/detail/range_test.hpp>

namespace keepif::detail::cpu::simd {

// The most bytes that `compress` writes beyond its result.
inline constexpr int overshoot = 256;

// Sets a bit of `mask` for each key, of 1, 2, 4 or 8 bytes, that passes.
std::int64_t test(const void* keys, std::int64_t key_bytes, const range_test& range,
                  std::uint64_t* mask, std::int64_t words);

// Packs the rows whose bit in `mask ^ flip` is set at `to`, and advances it. Where `to` starts at
// or before `from`, no write reaches a row that has not been read. Packing in place, it
// does the same to the rows at `twin` if given: two streams keep the memory busier than one.
std::int64_t compress(const char* from, std::int64_t row_bytes, const std::uint64_t* mask,
                      std::uint64_t flip, std::int64_t words, char*& to, char* twin = nullptr);

// Adds the set bits to `total`.
std::int64_t count(const std::uint64_t* mask, std::int64_t words, std::int64_t& total);

}  // namespace keepif::detail::cpu::simd
