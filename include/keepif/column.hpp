#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/array.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names
struct __half2;
struct __nv_bfloat162;
// NOLINTEND(bugprone-reserved-identifier)

namespace keepif {

/// Whether a `T` may be moved by copying its bytes. Specialise it for a type of your own whose copy
/// constructor does no more than that.
template <class T>
inline constexpr bool movable_as_bytes =
    std::is_trivially_copyable_v<T> ||
    (std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>);
template <>
inline constexpr bool movable_as_bytes<__half2> = true;
template <>
inline constexpr bool movable_as_bytes<__nv_bfloat162> = true;

namespace detail {

// A column as the user described it; the table checks it.
struct column_shape {
  void* data;
  std::int64_t length;  // in elements, or unknown_length
  std::int64_t element_bytes;
  row_layout layout;
};

}  // namespace detail

/// One array of a table. It is a view: the memory stays the caller's.
class column {
 public:
  /// One element a row: a `T*`, or a contiguous container as long as the table's capacity.
  template <detail::array_like Array>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a column is no array
  column(Array&& array) : column(describe(std::forward<Array>(array), {})) {}

  /// `elements_per_row` adjacent elements a row, as in `xyzxyz...`.
  template <detail::array_like Array>
  static column rows(Array&& array, std::int64_t elements_per_row) {
    return column(describe(std::forward<Array>(array), {elements_per_row, 1, 0}));
  }

  /// Untyped rows of `row_bytes` each.
  static column bytes(void* data, std::int64_t row_bytes) {
    return rows(static_cast<unsigned char*>(data), row_bytes);
  }

  /// `planes` arrays of one element a row, `pitch` elements apart, as in `xx..yy..zz..`.
  template <detail::array_like Array>
  static column planes(Array&& array, std::int64_t planes, std::int64_t pitch) {
    return column(describe(std::forward<Array>(array), {1, planes, pitch}));
  }

  explicit column(const detail::column_shape& shape) : shape_(shape) {}
  [[nodiscard]] const detail::column_shape& shape() const noexcept { return shape_; }

 private:
  template <class Array>
  static detail::column_shape describe(Array&& array, const detail::row_layout& layout) {
    using T = detail::element_t<Array>;
    static_assert(!std::is_void_v<T>,
                  "keepif: a void* has no row size; use column::bytes(pointer, row_bytes)");
    static_assert(!std::is_const_v<T>, "keepif: a column is rearranged, so it cannot be const");
    static_assert(std::is_void_v<T> || movable_as_bytes<std::remove_all_extents_t<T>>,
                  "keepif: rows are moved as bytes, but this type is not trivially copyable; if "
                  "that is safe, write template <> inline constexpr bool "
                  "keepif::movable_as_bytes<T> = true;");
    const auto ref = detail::as_array(std::forward<Array>(array), layout);
    return {ref.data, ref.length, sizeof(T), layout};
  }

  detail::column_shape shape_;
};

}  // namespace keepif
