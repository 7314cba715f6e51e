#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/array.hpp>

namespace keepif {

namespace detail {

// A column as the user described it; the table checks it.
struct column_shape {
  void* data;
  std::int64_t length;  // in elements, or unknown_length
  std::int64_t element_bytes;
  std::int64_t elements_per_row;
  std::int64_t planes;
  std::int64_t pitch;  // in elements
};

}  // namespace detail

/// One array of a table. It is a view: the memory stays the caller's.
class column {
 public:
  /// One element a row: a `T*`, or a contiguous container as long as the table's capacity.
  template <class Array, class = detail::element_t<Array>>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a column is no array
  column(Array&& array) : column(detail::as_array(std::forward<Array>(array)), 1, 1, 0) {}

  /// `elements_per_row` adjacent elements a row, as in `xyzxyz...`.
  template <class Array>
  static column rows(Array&& array, std::int64_t elements_per_row) {
    return {detail::as_array(std::forward<Array>(array)), elements_per_row, 1, 0};
  }

  /// Untyped rows of `row_bytes` each.
  static column bytes(void* data, std::int64_t row_bytes) {
    return rows(static_cast<unsigned char*>(data), row_bytes);
  }

  /// `planes` arrays of one element a row, `pitch` elements apart, as in `xx..yy..zz..`.
  template <class Array>
  static column planes(Array&& array, std::int64_t planes, std::int64_t pitch) {
    return {detail::as_array(std::forward<Array>(array)), 1, planes, pitch};
  }

  explicit column(const detail::column_shape& shape) : shape_(shape) {}
  [[nodiscard]] const detail::column_shape& shape() const noexcept { return shape_; }

 private:
  template <class T>
  column(detail::array_ref<T> array, std::int64_t elements_per_row, std::int64_t planes,
         std::int64_t pitch) {
    static_assert(!std::is_void_v<T>,
                  "keepif: a void* has no row size; use column::bytes(pointer, row_bytes)");
    static_assert(!std::is_const_v<T>, "keepif: a column is rearranged, so it cannot be const");
    static_assert(std::is_void_v<T> || std::is_trivially_copyable_v<T>,
                  "keepif: rows are moved as bytes, so their type must be trivially copyable");
    shape_ = {array.data, array.length, sizeof(T), elements_per_row, planes, pitch};
  }

  detail::column_shape shape_{};
};

}  // namespace keepif
