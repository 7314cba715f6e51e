// A user's count or index array: 32 or 64 bits wide, signed or not.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/array.hpp>
#include <keepif/detail/macros.hpp>

namespace keepif::detail {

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

// An integer of the library's own.
inline integers integer_at(std::int64_t* address) { return {address, 1, sizeof *address, true}; }

template <array_like Array>
integers as_input_integers(Array&& array) {
  using T = element_t<Array>;
  static_assert(std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "keepif: counts and row indices are 32- or 64-bit integers");
  const auto ref = as_array(std::forward<Array>(array));
  return {const_cast<std::remove_cv_t<T>*>(ref.data), ref.length, sizeof(T), std::is_signed_v<T>};
}

template <array_like Array>
integers as_integers(Array&& array) {
  static_assert(!std::is_const_v<element_t<Array>>,
                "keepif: this count or index array is written to, so it cannot be const");
  return as_input_integers(std::forward<Array>(array));
}

}  // namespace keepif::detail
