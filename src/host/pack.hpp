// Packs the chosen rows of columns, on one thread.
#pragma once

#include <cstdint>

#include "column_group.hpp"
#include "plan.hpp"
#include "simd/simd.hpp"

namespace keepif::detail::cpu {

// A loose end saves time. It may write simd::vector_rows rows beyond the result, but if that trails
// the rows, only up to the last one that was read.
enum class ending : std::uint8_t { loose, exact };

// Packs the rows of `chosen` at `to`, a pitch apart, and returns their end. Further columns go
// alongside.
char* pack(const column_group& from, side chosen, row_range rows, char* to, ending tail);

// Calls body(first of the group, column_group) for the columns, from their row `begin`.
template <class Body>
void for_each_group(std::span<const plane> columns, std::int64_t begin, Body body) {
  const plane* first = columns.data();
  const plane* last = first + columns.size();
  const int most = simd::group_size();
  while (first < last) {
    column_group group{{}, most, first->bytes, first->bytes};
    while (group.count > last - first || first[group.count - 1].bytes != group.bytes) {
      group.count /= 2;
    }
    for (int c = 0; c < group.count; ++c) group.data[c] = first[c].data + begin * group.bytes;
    body(first, group);
    first += group.count;
  }
}

}  // namespace keepif::detail::cpu
