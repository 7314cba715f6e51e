// A table as the library works on it: plain data that can be copied and aimed elsewhere.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include <keepif/detail/extent.hpp>

namespace keepif::detail {

// One contiguous array of a table: a column, or one plane of a pitched column.
struct plane {
  char* data;
  std::int64_t bytes;  // a row
  int column;          // its place in the user's list
  int run = 1;         // the planes of its column from this one on, which are evenly spaced
};

// What validation knows of a keepif::table.
struct table_identity {
  static constexpr int nowhere = -2;

  std::span<const plane> by_address;
  std::size_t columns = 0;
  std::uint64_t serial = 0;  // unique in the process
  // The place (see backend::place) where all of its memory was last found to be.
  mutable std::atomic<int> verified_for{nowhere};
};

// A table that rows go to or come from, besides the one that a verb is called on.
struct partner {
  extent size;
  error_record* errors;  // see table_view
};

struct table_view {
  extent size;
  std::span<const plane> planes;  // widest first, and otherwise in the user's order
  std::int64_t row_bytes = 0;
  const table_identity* identity = nullptr;  // null in a view that the library made for itself
  // If the table has a workspace of its own, a verb that fails stops that too.
  error_record* errors = nullptr;

  [[nodiscard]] std::int64_t capacity() const { return size.capacity; }
  [[nodiscard]] partner as_partner() const { return {size, errors}; }
  [[nodiscard]] std::int64_t widest() const { return planes.empty() ? 0 : planes.front().bytes; }
};

}  // namespace keepif::detail
