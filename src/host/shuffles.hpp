#pragma once

#include <cstddef>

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

}  // namespace keepif::detail::cpu::simd
