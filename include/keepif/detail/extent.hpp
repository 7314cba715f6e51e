// The size of a table, and the rows of it that a verb tests.
#pragma once

#include <cstdint>

#include <keepif/detail/failure.hpp>
#include <keepif/detail/integers.hpp>
#include <keepif/detail/macros.hpp>

namespace keepif::detail {

struct extent {
  integers count;
  std::int64_t capacity = 0;

  // Whether the table, holding `rows`, is valid and has room for `more`.
  [[nodiscard]] KEEPIF_HOST_DEVICE failure check(std::int64_t rows, int table,
                                                 std::int64_t more = 0) const {
    if (rows < 0 || rows > capacity) return {errc::bad_count, table, rows, capacity};
    if (rows + more > capacity) return {errc::overflow, table, rows + more, capacity};
    return {};
  }
};

// What `size` and `check` learn.
struct report {
  failure error;
  std::int64_t rows;

  // The table may have no count.
  KEEPIF_HOST_DEVICE static report take(error_record& errors, const extent& table) {
    const std::int64_t rows = table.count.given() ? table.count.load() : 0;
    const failure recorded = errors.take();
    return {recorded ? recorded : table.check(rows, table_id::main), rows};
  }
};

// The rows that a verb tests.
struct row_range {
  std::int64_t begin;
  std::int64_t end;
};

// Where a verb finds its row_range.
struct bounds {
  extent table;
  integers first_row_at;
  std::int64_t first_row = 0;

  [[nodiscard]] KEEPIF_HOST_DEVICE row_range read() const {
    return {first_row_at.given() ? first_row_at.load() : first_row, table.count.load()};
  }

  [[nodiscard]] KEEPIF_HOST_DEVICE bool holds(row_range rows) const {
    return 0 <= rows.begin && rows.begin <= rows.end && rows.end <= table.capacity;
  }

  [[nodiscard]] KEEPIF_HOST_DEVICE failure check(row_range rows) const {
    if (holds(rows)) return {};
    if (const failure bad = table.check(rows.end, table_id::main)) return bad;
    return {errc::bad_first_row, table_id::main, rows.begin, rows.end};
  }
};

}  // namespace keepif::detail
