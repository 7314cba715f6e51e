// Which addresses a table covers.
#pragma once

#include <algorithm>
#include <cstdint>

#include <keepif/detail/selection.hpp>
#include <keepif/detail/table_view.hpp>

namespace keepif::detail {

struct region {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  region() = default;
  region(const void* data, std::int64_t bytes)
      : begin(reinterpret_cast<std::uintptr_t>(data)), end(begin + bytes) {}

  [[nodiscard]] bool empty() const { return begin == end; }
  [[nodiscard]] bool overlaps(const region& other) const {
    return begin < other.end && other.begin < end && !empty() && !other.empty();
  }
};

inline region region_of(const table_view& t, const plane& p) {
  return {p.data, p.bytes * t.capacity()};
}

inline region region_of(const table_view& t, const input& in) {
  return {in.data, in.bytes * t.capacity()};
}

inline region count_region(const table_view& t) { return {t.size.count.data, t.size.count.bytes}; }

// From the start of the first plane to the end of the last.
inline region outline(const table_view& t) {
  if (t.planes.empty()) return {};
  region all = region_of(t, t.identity->by_address.front());
  all.end = region_of(t, t.identity->by_address.back()).end;
  return all;
}

// A plane that shares memory with `other`, or null.
inline const plane* overlapping(const table_view& t, const region& other) {
  // Planes are disjoint, so their ends are sorted too.
  const auto planes = t.identity->by_address;
  const auto found = std::ranges::partition_point(
      planes, [&](const plane& p) { return region_of(t, p).end <= other.begin; });
  return found != planes.end() && region_of(t, *found).overlaps(other) ? &*found : nullptr;
}

// Whether a region shares memory with a plane or the count.
inline bool touches(const table_view& t, const region& other) {
  return overlapping(t, other) != nullptr || other.overlaps(count_region(t));
}

// Whether an input is exactly one of the table's planes.
inline bool is_column(const table_view& t, const input& in) {
  const plane* p = overlapping(t, region_of(t, in));
  return p != nullptr && p->data == in.data && p->bytes == in.bytes;
}

// Whether an input shares memory with a column without being that column.
inline bool straddles_column(const table_view& t, const input& in) {
  return overlapping(t, region_of(t, in)) != nullptr && !is_column(t, in);
}

}  // namespace keepif::detail
