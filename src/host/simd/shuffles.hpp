#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace keepif::detail::cpu::simd {

// For each choice of a vector's rows, the indices of the units that bring them to its front.
template <class Unit, std::size_t Rows, std::size_t RowUnits>
struct shuffle_table {
  alignas(64) Unit of[1 << Rows][Rows * RowUnits]{};

  constexpr shuffle_table() {
    for (std::size_t bits = 0; bits < 1 << Rows; ++bits) {
      std::size_t filled = 0;
      for (std::size_t unit = 0; unit < Rows * RowUnits; ++unit) {
        if ((bits >> unit / RowUnits & 1) != 0) of[bits][filled++] = static_cast<Unit>(unit);
      }
    }
  }
};

template <class Unit, std::size_t Rows, std::size_t RowUnits>
inline constexpr shuffle_table<Unit, Rows, RowUnits> shuffles;

// For each byte, its bits `Times` over.
template <int Times>
inline constexpr auto repeated_bits = [] {
  std::array<std::uint32_t, 256> table{};
  for (unsigned byte = 1; byte < 256; ++byte) {
    table[byte] = table[byte / 2] << Times | byte % 2 * ((1 << Times) - 1);
  }
  return table;
}();

// One of the three words that hold each bit of `word` three times.
inline std::uint64_t tripled(std::uint64_t word, std::uint64_t third) {
  const std::uint64_t bits = word >> 21 * third;  // `third` of the first one's lanes came earlier
  const auto byte = [&](int i) -> std::uint64_t { return repeated_bits<3>[bits >> 8 * i & 255]; };
  return (byte(0) | byte(1) << 24) >> third | byte(2) << (48 - third);
}

}  // namespace keepif::detail::cpu::simd
