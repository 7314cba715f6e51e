// The sizes that the hardware fixes.
#pragma once

#include <cstdint>

namespace keepif::detail::gpu {

inline constexpr int warp_size = 32;
inline constexpr int line_bytes = 128;  // of the cache

// A mask has a bit for each row.
using mask_word = std::uint32_t;
inline constexpr int word_bits = 8 * sizeof(mask_word);
static_assert(word_bits == warp_size, "one ballot of a warp is one word of a mask");

}  // namespace keepif::detail::gpu
