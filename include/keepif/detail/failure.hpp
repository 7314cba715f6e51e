// Errors that are found while a verb runs, in a form that a kernel can record.
#pragma once

#include <cstdint>

#include <keepif/detail/macros.hpp>
#include <keepif/error.hpp>

namespace keepif::detail {

struct failure {
  errc code{};             // zero when nothing failed
  std::int64_t where = 0;  // the table at fault (see `table_id`), or the row with a bad label
  std::int64_t needed = 0;
  std::int64_t capacity = 0;
  std::int64_t refused_elsewhere = 0;  // by the appenders of other tables
  const void* origin = nullptr;        // if several workspaces hold this error, the first one's

  KEEPIF_HOST_DEVICE explicit operator bool() const { return code != errc{}; }
};

// Values from 0 up are outboxes.
struct table_id {
  static constexpr int main = -1;
  static constexpr int source = -2;
  static constexpr int appended_to = -3;
};

// The claims that appenders have refused. They have no single writer, so they keep totals.
struct refusals {
  unsigned long long table = 0;  // the address of the count of the first to be full
  std::int64_t capacity = 0;     // that table's
  unsigned long long rows = 0;
  unsigned long long other_rows = 0;  // of any other table
  int unexpected = 0;                 // see running_verb::table
};

// A workspace's record of what went wrong. One thread at a time calls its functions.
struct error_record {
  int failed = 0;  // no verb starts while this is set
  failure error;
  refusals refused;

  // Keeps `found`, if it is an error and the first.
  KEEPIF_HOST_DEVICE void latch(const failure& found) {
    if (!found || error) return;
    error = found;
    failed = 1;
  }

  // Stops another workspace with this one's error, if any.
  KEEPIF_HOST_DEVICE void share_with(error_record& other) {
    if (error && error.origin == nullptr) error.origin = this;
    other.latch(error);
  }

  // Returns the oldest error, if any, and forgets it.
  KEEPIF_HOST_DEVICE failure take() {
    failure taken = error;
    error = {};
    if (!taken && refused.unexpected != 0) {
      taken = {errc::invalid_argument, table_id::appended_to};
      refused.unexpected = 0;
    } else if (!taken && refused.rows != 0) {
      taken = {errc::overflow, table_id::appended_to,
               refused.capacity + static_cast<std::int64_t>(refused.rows), refused.capacity,
               static_cast<std::int64_t>(refused.other_rows)};
      refused = {};
    }
    failed = refused.rows != 0 || refused.unexpected != 0 ? 1 : 0;
    return taken;
  }
};

}  // namespace keepif::detail
