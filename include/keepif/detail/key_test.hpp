// Every compiled comparison, on every key type, as one test on the key's bits. Integer arithmetic
// gives the same answer on both back ends, whatever the floating-point mode.
#pragma once

#include <cstdint>
#include <type_traits>

#include <keepif/detail/macros.hpp>

namespace keepif::detail {

struct key_test {
  std::uint64_t fold;  // flipped in a negative float, which puts floats in the order of integers
  std::uint64_t low;
  std::uint64_t span;  // the range is [low, low + span], modulo the key's width
  bool inside;         // whether keys in the range pass, or those outside it

  template <class Bits>
  [[nodiscard]] KEEPIF_HOST_DEVICE bool contains(Bits key) const {
    const bool negative = static_cast<std::make_signed_t<Bits>>(key) < 0;
    const Bits ordered = negative ? key ^ static_cast<Bits>(fold) : key;
    const auto distance = static_cast<Bits>(ordered - static_cast<Bits>(low));
    return distance <= static_cast<Bits>(span);
  }
};

enum class number_kind : std::uint8_t { unsigned_integer, signed_integer, floating_point };

struct number_type {
  number_kind kind;
  int bytes;

  bool operator==(const number_type&) const = default;
};

struct number {
  number_type type;
  std::uint64_t bits;
};

enum class relation : std::uint8_t {
  greater,
  greater_equal,
  less,
  less_equal,
  equal,
  not_equal,
  between,
  finite,
};

// `a` and `b` are the thresholds. Where their type is not the key's, the comparison is exact.
KEEPIF_API key_test make_key_test(number_type key, relation op, number a, number b);

}  // namespace keepif::detail
