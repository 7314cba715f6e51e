#pragma once

#include <cstdint>
#include <utility>

#include <keepif/detail/integers.hpp>

namespace keepif {

namespace detail {

struct option_values {
  std::int64_t first_row = 0;
  integers first_row_at;
  integers old_to_new;
  integers new_to_old;
  integers new_count;
};

}  // namespace detail

/// What a verb does besides filtering: `keepif::options().first_row(n).old_to_new(map)`.
/// Addresses are of 32- or 64-bit integers in the workspace's memory space.
class options {
 public:
  /// Rows below this one stay where they are, and are not tested.
  options& first_row(std::int64_t row) {
    values_.first_row = row;
    values_.first_row_at = {};
    return *this;
  }

  /// The same, read from `address` when the verb runs.
  template <detail::array_like Pointer>
  options& first_row(Pointer&& address) {
    values_.first_row = 0;
    values_.first_row_at = detail::as_input_integers(std::forward<Pointer>(address));
    return *this;
  }

  /// Receives, for each old row, its new index, or -1 if it left the table.
  template <detail::array_like Array>
  options& old_to_new(Array&& map) {
    values_.old_to_new = detail::as_integers(std::forward<Array>(map));
    return *this;
  }

  /// Receives, for each new row, its old index.
  template <detail::array_like Array>
  options& new_to_old(Array&& map) {
    values_.new_to_old = detail::as_integers(std::forward<Array>(map));
    return *this;
  }

  /// Receives the new count; the table's own count is then left as it is.
  template <detail::array_like Pointer>
  options& new_count(Pointer&& address) {
    values_.new_count = detail::as_integers(std::forward<Pointer>(address));
    return *this;
  }

  [[nodiscard]] const detail::option_values& values() const noexcept { return values_; }

 private:
  detail::option_values values_;
};

}  // namespace keepif
