// Predicates that are compiled into the library, so that they need no nvcc.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <keepif/detail/key_test.hpp>

namespace keepif {

/// A comparison of keys of type `T` with a threshold. It gives what the C++ operator gives.
template <class T>
class comparison {
  static_assert(((std::is_integral_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8) ||
                    (std::is_floating_point_v<T> && (sizeof(T) == 4 || sizeof(T) == 8)),
                "keepif: comparisons take integers, enums, float and double; "
                "use a callable for other keys");

 public:
  explicit comparison(detail::relation op, T a = {}, T b = {})
      : test_(detail::make_key_test(type(), op, number(a), number(b))) {}

  [[nodiscard]] const detail::key_test& test() const noexcept { return test_; }

 private:
  static constexpr detail::number_type type() {
    using enum detail::number_kind;
    using plain =
        std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;
    if (std::is_floating_point_v<plain>) return {floating_point, sizeof(T)};
    return {std::is_signed_v<plain> ? signed_integer : unsigned_integer, sizeof(T)};
  }

  static detail::number number(T value) {
    static_assert(std::endian::native == std::endian::little);
    detail::number result{type(), 0};
    std::memcpy(&result.bits, &value, sizeof value);
    return result;
  }

  detail::key_test test_;
};

template <class T>
comparison<T> greater(T threshold) {
  return comparison<T>(detail::relation::greater, threshold);
}

template <class T>
comparison<T> greater_equal(T threshold) {
  return comparison<T>(detail::relation::greater_equal, threshold);
}

template <class T>
comparison<T> less(T threshold) {
  return comparison<T>(detail::relation::less, threshold);
}

template <class T>
comparison<T> less_equal(T threshold) {
  return comparison<T>(detail::relation::less_equal, threshold);
}

template <class T>
comparison<T> equal(T value) {
  return comparison<T>(detail::relation::equal, value);
}

template <class T>
comparison<T> not_equal(T value) {
  return comparison<T>(detail::relation::not_equal, value);
}

/// `low <= key && key < high`.
template <class T>
comparison<T> between(T low, T high) {
  return comparison<T>(detail::relation::between, low, high);
}

struct is_finite_t {
  constexpr is_finite_t operator()() const { return {}; }
};

/// Neither infinite nor NaN. Written `is_finite` or `is_finite()`.
inline constexpr is_finite_t is_finite{};

}  // namespace keepif
