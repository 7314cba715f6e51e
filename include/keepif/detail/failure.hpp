// Errors that are found while a verb runs, in a form that a kernel can record.
#pragma once

#include <cstdint>

#include <keepif/detail/array.hpp>
#include <keepif/detail/macros.hpp>
#include <keepif/error.hpp>

namespace keepif::detail {

struct failure {
  errc code{};             // zero when nothing failed
  std::int64_t where = 0;  // the table at fault (see `table_id`), or the row with a bad label
  std::int64_t needed = 0;
  std::int64_t capacity = 0;

  KEEPIF_HOST_DEVICE explicit operator bool() const { return code != errc{}; }
};

// Values from 0 up are outboxes.
struct table_id {
  static constexpr int main = -1;
  static constexpr int source = -2;
  static constexpr int appended_to = -3;
};

// A workspace's record of what went wrong.
struct error_record {
  int failed = 0;
  failure error;
  // Appenders have no single writer, so they keep a total of the rows that did not fit.
  unsigned long long rows_refused = 0;
  std::int64_t refusing_capacity = 0;

  // Returns the oldest error, if any, and forgets it.
  KEEPIF_HOST_DEVICE failure take() {
    failure taken = error;
    error = {};
    if (!taken && rows_refused != 0) {
      taken = {errc::overflow, table_id::appended_to,
               refusing_capacity + static_cast<std::int64_t>(rows_refused), refusing_capacity};
      rows_refused = 0;
    }
    failed = rows_refused != 0 ? 1 : 0;
    return taken;
  }
};

// The size of a table.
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
