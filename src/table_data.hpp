#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <keepif/detail/failure.hpp>

namespace keepif::detail {

// A range of addresses.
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

// One contiguous array of a table: a column, or one plane of a pitched column.
struct plane {
  char* data;
  std::int64_t bytes;  // a row
  int column;          // its place in the user's list
};

// A table that has passed every check that does not depend on the back end.
struct table_data {
  static constexpr int unverified = -2;

  extent size;
  std::vector<plane> planes;      // widest first, and otherwise in the user's order
  std::vector<plane> by_address;  // the same, sorted for searching
  std::size_t columns = 0;
  std::int64_t row_bytes = 0;
  std::uint64_t serial = 0;  // unique in the process
  // The place (see backend::place) where all of its memory was last found to be.
  mutable std::atomic<int> verified_for{unverified};

  [[nodiscard]] std::int64_t capacity() const { return size.capacity; }
  [[nodiscard]] std::int64_t widest() const { return planes.empty() ? 0 : planes.front().bytes; }
  [[nodiscard]] region region_of(const plane& p) const { return {p.data, p.bytes * capacity()}; }
  [[nodiscard]] region count_region() const { return {size.count.data, size.count.bytes}; }
  // From the start of the first plane to the end of the last.
  [[nodiscard]] region span() const {
    if (by_address.empty()) return {};
    region all = region_of(by_address.front());
    all.end = region_of(by_address.back()).end;
    return all;
  }

  // A plane that shares memory with `other`, or null.
  [[nodiscard]] const plane* overlapping(const region& other) const;
};

// Throws unless `array` is non-null, aligned, and able to hold values up to `largest`.
void check_integers(const integers& array, const char* name, std::int64_t largest);

}  // namespace keepif::detail
