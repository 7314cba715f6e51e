#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

#include <keepif/column.hpp>
#include <keepif/detail/array.hpp>
#include <keepif/detail/macros.hpp>

namespace keepif {

namespace detail {
struct table_data;
}

/// The largest capacity of a table.
inline constexpr std::int64_t max_capacity = std::int64_t{1} << 36;
/// The largest row of one column, in bytes.
inline constexpr std::int64_t max_row_bytes = std::int64_t{1} << 30;

/// A view of arrays whose rows move together: a capacity, the address of the live count, and
/// columns. Copies are cheap and share the description.
class KEEPIF_API table {
 public:
  /// `count` points to a 32- or 64-bit integer in the same memory space as the columns.
  template <class Count>
  table(std::int64_t capacity, Count&& count, std::initializer_list<column> columns)
      : table(capacity, detail::as_integers(std::forward<Count>(count)), columns.begin(),
              columns.size()) {}

  template <class Count>
  table(std::int64_t capacity, Count&& count, const std::vector<column>& columns)
      : table(capacity, detail::as_integers(std::forward<Count>(count)), columns.data(),
              columns.size()) {}

  table(std::int64_t capacity, const detail::integers& count, const column* columns,
        std::size_t column_count);

  // No move operations: a table that was moved from stays usable.
  table(const table&) = default;
  table& operator=(const table&) = default;
  ~table() = default;

  [[nodiscard]] std::int64_t capacity() const noexcept;
  /// The bytes of one row, over all columns.
  [[nodiscard]] std::int64_t row_bytes() const noexcept;

  [[nodiscard]] const detail::table_data& data() const noexcept { return *data_; }

 private:
  std::shared_ptr<const detail::table_data> data_;
};

}  // namespace keepif
