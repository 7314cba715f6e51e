#include "shares.hpp"

#include <algorithm>
#include <limits>

#include "tuning.hpp"

namespace keepif::detail::cpu {

// A row of a column costs its bytes, and about one more.
shares::shares(const plane* first, const plane* last, int threads, std::int64_t room)
    : first_(first),
      last_(last),
      count_(threads),
      sliced_(row_bytes_of(first, last) >= threads * tuning::min_slice_bytes),
      cost_(static_cast<double>(row_bytes_of(first, last) + (last - first))) {
  while (!sliced_ && !size_buffers(room)) --count_;
}

bool shares::size_buffers(std::int64_t room) {
  const int cuts = cuts_before(count_);
  buffer_bytes_ = cuts == 0 ? 0 : room / cuts;
  buffer_rows_ = short_round_ = std::numeric_limits<std::int64_t>::max();
  deepest_cut_ = 0;
  for (int share = 1; share < count_; ++share) {
    const cut start = start_of(share);
    if (start.within == 0) continue;
    const std::int64_t bytes = start.column->bytes;
    if (buffer_bytes_ < std::max(bytes, tuning::min_buffer_bytes)) return false;
    buffer_rows_ = std::min(buffer_rows_, buffer_bytes_ / bytes);
    deepest_cut_ = std::max(deepest_cut_, start.within);

    const cut end = start_of(share + 1);
    const double fraction = (end.column == start.column ? end.within : 1) - start.within;
    // Rounding can add a row to a range, and a range of one row always fits.
    const std::int64_t rows = std::min(buffer_bytes_, tuning::buffered_range_bytes) / bytes - 1;
    short_round_ = std::clamp<std::int64_t>(
        static_cast<std::int64_t>(static_cast<double>(rows) / fraction), 1, short_round_);
  }
  return true;
}

shares::cut shares::start_of(int share) const {
  const double each = cost_ / count_;
  const double slack = each * tuning::share_slack;
  double left = each * share;
  for (const plane* column = first_; column != last_; ++column) {
    const auto cost = static_cast<double>(column->bytes + 1);
    if (left <= std::min(slack, cost / 2)) return {column, 0};
    if (cost - left > slack) return {column, left / cost};
    left -= cost;
  }
  return {last_, 0};
}

int shares::cuts_before(int share) const {
  int cuts = 0;
  for (int earlier = 1; earlier < share; ++earlier) cuts += start_of(earlier).within > 0 ? 1 : 0;
  return cuts;
}

}  // namespace keepif::detail::cpu
