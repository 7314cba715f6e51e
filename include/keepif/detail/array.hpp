// Reduces the ways in which users hold an array to an address and, where it is known, a length.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/macros.hpp>

namespace keepif::detail {

inline constexpr std::int64_t unknown_length = -1;

template <class T>
struct array_ref {
  using element = T;
  T* data;
  std::int64_t length;
};

template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}

// thrust::device_ptr, std::unique_ptr and the like.
template <class Fancy,
          class = std::enable_if_t<std::is_pointer_v<decltype(std::declval<const Fancy&>().get())>>>
auto raw_pointer(const Fancy& pointer) {
  return pointer.get();
}

template <class Pointer>
using pointee_t = std::remove_pointer_t<decltype(raw_pointer(std::declval<Pointer>()))>;

template <class Pointer, class T = pointee_t<Pointer>>
array_ref<T> as_array(Pointer&& pointer) {
  if constexpr (std::is_array_v<std::remove_reference_t<Pointer>>) {
    return {pointer, std::extent_v<std::remove_reference_t<Pointer>>};
  } else {
    return {raw_pointer(pointer), unknown_length};
  }
}

// Whether copying an `Array` copies its elements. A view hands out the same pointer whether or not
// it is const; an owner does not.
template <class Array, class = void>
inline constexpr bool owns_elements = false;
template <class Array>
inline constexpr bool owns_elements<Array, std::void_t<decltype(std::declval<Array&>().data())>> =
    !std::is_reference_v<Array> && !std::is_same_v<decltype(std::declval<Array&>().data()),
                                                   decltype(std::declval<const Array&>().data())>;

template <class Container, class T = pointee_t<decltype(std::declval<Container&>().data())>,
          class = decltype(std::declval<Container&>().size())>
array_ref<T> as_array(Container&& container) {
  static_assert(!owns_elements<Container>,
                "keepif: a temporary container would be gone before it is used");
  return {raw_pointer(container.data()), static_cast<std::int64_t>(container.size())};
}

template <class Array>
using element_t = typename decltype(as_array(std::declval<Array>()))::element;

// A user's count or index array: 32 or 64 bits wide, signed or not.
struct integers {
  void* data = nullptr;
  std::int64_t length = unknown_length;
  std::uint8_t bytes = 0;  // 0 when the user gave none
  bool is_signed = false;

  [[nodiscard]] KEEPIF_HOST_DEVICE bool given() const { return bytes != 0; }

  // Volatile, so that a block may read a count while another block commits it.
  [[nodiscard]] KEEPIF_HOST_DEVICE std::int64_t load() const {
    if (bytes == 8) return *static_cast<const volatile std::int64_t*>(data);
    const std::uint32_t value = *static_cast<const volatile std::uint32_t*>(data);
    return is_signed ? std::int64_t{static_cast<std::int32_t>(value)} : std::int64_t{value};
  }

  KEEPIF_HOST_DEVICE void store(std::int64_t value) const {
    if (bytes == 8) {
      *static_cast<volatile std::int64_t*>(data) = value;
    } else {
      *static_cast<volatile std::uint32_t*>(data) = static_cast<std::uint32_t>(value);
    }
  }

  KEEPIF_HOST_DEVICE void set(std::int64_t index, std::int64_t value) const {
    if (bytes == 8) {
      static_cast<std::int64_t*>(data)[index] = value;
    } else {
      static_cast<std::uint32_t*>(data)[index] = static_cast<std::uint32_t>(value);
    }
  }
};

template <class Array>
integers as_input_integers(Array&& array) {
  using T = element_t<Array>;
  static_assert(std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "keepif: counts and row indices are 32- or 64-bit integers");
  const auto ref = as_array(std::forward<Array>(array));
  return {const_cast<std::remove_cv_t<T>*>(ref.data), ref.length, sizeof(T), std::is_signed_v<T>};
}

template <class Array>
integers as_integers(Array&& array) {
  static_assert(!std::is_const_v<element_t<Array>>,
                "keepif: this count or index array is written to, so it cannot be const");
  return as_input_integers(std::forward<Array>(array));
}

}  // namespace keepif::detail
