// Divides columns between threads. Laid end to end, they are cut into one equal share for each.
#pragma once

#include <cstdint>

#include <keepif/detail/table_view.hpp>

namespace keepif::detail::cpu {

inline std::int64_t row_bytes_of(const plane* first, const plane* last) {
  std::int64_t bytes = 0;
  for (; first != last; ++first) bytes += first->bytes;
  return bytes;
}

class shares {
 public:
  struct cut {
    const plane* column;
    double within;  // 0 at its start, and below 1
  };

  // A share that starts within a column needs a buffer, and all must fit in `room` bytes. There are
  // fewer shares than threads if they would not.
  shares(const plane* first, const plane* last, int threads, std::int64_t room);

  [[nodiscard]] int count() const { return count_; }
  // Share `count()` starts at the end.
  [[nodiscard]] cut start_of(int share) const;

  // Whether columns are cut between the bytes of their rows, which needs no buffer. Otherwise they
  // are cut between rows.
  [[nodiscard]] bool sliced() const { return sliced_; }
  [[nodiscard]] bool buffered() const { return buffer_bytes_ > 0; }

  // The rows that every buffer can hold.
  [[nodiscard]] std::int64_t buffer_rows() const { return buffer_rows_; }
  // The furthest into a column that a share starts.
  [[nodiscard]] double deepest_cut() const { return deepest_cut_; }
  // A number of rows whose shares are small enough to be buffered whole.
  [[nodiscard]] std::int64_t short_round() const { return short_round_; }
  [[nodiscard]] std::int64_t buffer_offset(int share) const {
    return cuts_before(share) * buffer_bytes_;
  }

 private:
  [[nodiscard]] int cuts_before(int share) const;
  bool size_buffers(std::int64_t room);

  const plane* first_;
  const plane* last_;
  int count_;
  bool sliced_;
  double cost_;  // of a row
  std::int64_t buffer_bytes_ = 0;
  std::int64_t buffer_rows_ = 0;
  double deepest_cut_ = 0;
  std::int64_t short_round_ = 0;
};

}  // namespace keepif::detail::cpu
