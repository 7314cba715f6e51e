// Packs the chosen rows of a column, on one thread.
#pragma once

#include <cstdint>

#include "../table_data.hpp"
#include "plan.hpp"
#include "simd.hpp"

namespace keepif::detail::cpu {

// A column, or a slice of the bytes of a very wide one, from the plan's first row.
struct strip {
  char* data;
  std::int64_t pitch;
  std::int64_t bytes;

  [[nodiscard]] char* row(std::int64_t index) const { return data + index * pitch; }
};

inline strip strip_of(const plane& column, const plan& p) {
  return {column.data + p.begin * column.bytes, column.bytes, column.bytes};
}

// A loose end saves time on a short table. It may write simd::vector_rows rows beyond the result,
// but if that trails the rows, only up to the last row that was read.
enum class ending : std::uint8_t { loose, exact };

// Packs the rows of `chosen` in [first, last) at `to`, a pitch apart, and returns their end.
char* pack(const strip& from, side chosen, std::int64_t first, std::int64_t last, char* to,
           ending tail);

// Compacts whole columns in place.
void compact_columns(const plan& p, const simd::group& columns);

// Calls body(group) for the columns [first, last), whose equal widths are adjacent.
template <class Body>
void for_each_group(const plane* first, const plane* last, Body body) {
  const int most = simd::group_size();
  while (first < last) {
    simd::group columns{{}, most, first->bytes};
    while (columns.count > last - first || first[columns.count - 1].bytes != columns.bytes) {
      columns.count /= 2;
    }
    for (int c = 0; c < columns.count; ++c) columns.data[c] = first++->data;
    body(columns);
  }
}

}  // namespace keepif::detail::cpu
