#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <keepif/column.hpp>
#include <keepif/detail/integers.hpp>
#include <keepif/detail/macros.hpp>
#include <keepif/detail/table_view.hpp>

namespace keepif {

/// The largest capacity of a table.
inline constexpr std::int64_t max_capacity = std::int64_t{1} << 36;
/// The largest row of one column, in bytes.
inline constexpr std::int64_t max_row_bytes = std::int64_t{1} << 30;

/// A view of arrays whose rows move together: a capacity, the address of the live count, and
/// columns. Copies are cheap and share the description.
class KEEPIF_API table {
 public:
  /// `count` points to a 32- or 64-bit integer in the same memory space as the columns.
  template <detail::array_like Count>
  table(std::int64_t capacity, Count&& count, std::initializer_list<column> columns)
      : table(capacity, detail::as_integers(std::forward<Count>(count)), std::span(columns)) {}

  template <detail::array_like Count>
  table(std::int64_t capacity, Count&& count, const std::vector<column>& columns)
      : table(capacity, detail::as_integers(std::forward<Count>(count)), std::span(columns)) {}

  table(std::int64_t capacity, const detail::integers& count, std::span<const column> columns);

  // No move operations: a table that was moved from stays usable.
  table(const table&) = default;
  table& operator=(const table&) = default;
  ~table() = default;

  [[nodiscard]] std::int64_t capacity() const noexcept { return view_->capacity(); }
  /// The bytes of one row, over all columns.
  [[nodiscard]] std::int64_t row_bytes() const noexcept { return view_->row_bytes; }

  /// It is valid as long as any copy of the table is.
  [[nodiscard]] const detail::table_view& view() const noexcept { return *view_; }

 private:
  std::shared_ptr<const detail::table_view> view_;
};

}  // namespace keepif
