#include <keepif/detail/key_test.hpp>

#include <bit>
#include <limits>

namespace keepif::detail {

namespace {

__extension__ using place = __int128;  // holds a key of any type, and its neighbours
using exact = long double;             // holds the value of a key of any type
static_assert(std::numeric_limits<exact>::digits >= 64);

struct interval {
  place low;
  place high;  // included
};

// Places the values of a type on the integers, in order.
class number_line {
 public:
  explicit number_line(number_type type)
      : type_(type), sign_(std::uint64_t{1} << (8 * type.bytes - 1)) {}

  [[nodiscard]] bool is_float() const { return type_.kind == number_kind::floating_point; }
  [[nodiscard]] std::uint64_t fold() const { return is_float() ? sign_ - 1 : 0; }

  // Every value but the NaNs, which lie beyond the infinities.
  [[nodiscard]] interval ordered() const {
    if (type_.kind == number_kind::unsigned_integer) return {0, place{sign_} * 2 - 1};
    const place top = is_float() ? (type_.bytes == 4 ? 0x7f800000 : 0x7ff0000000000000) : sign_ - 1;
    return {-1 - top, top};
  }

  [[nodiscard]] bool is_nan(std::uint64_t bits) const {
    return is_float() && (bits & fold()) > ordered().high;
  }

  // The keys that equal a number: two for a floating-point zero, and none if it lies between two
  // keys or beyond them all. The empty interval then starts at the first key above it.
  [[nodiscard]] interval equal_to(number wanted) const {
    if (wanted.type != type_) {
      const number_line own(wanted.type);
      const exact value = own.value_at(own.place_of(wanted.bits));
      return {first_where([&](exact key) { return key >= value; }),
              first_where([&](exact key) { return key > value; }) - 1};
    }
    if (is_float() && (wanted.bits & fold()) == 0) return {-1, 0};
    return {place_of(wanted.bits), place_of(wanted.bits)};
  }

 private:
  [[nodiscard]] place place_of(std::uint64_t bits) const {
    const bool negative = type_.kind != number_kind::unsigned_integer && (bits & sign_) != 0;
    return negative ? place{bits ^ fold()} - place{sign_} * 2 : place{bits};
  }

  [[nodiscard]] exact value_at(place at) const {
    if (!is_float()) {
      return at < 0 ? static_cast<exact>(static_cast<std::int64_t>(at))
                    : static_cast<exact>(static_cast<std::uint64_t>(at));
    }
    const std::uint64_t bits = static_cast<std::uint64_t>(at) ^ (at < 0 ? fold() : 0);
    if (type_.bytes == 8) return std::bit_cast<double>(bits);
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }

  // `holds` is false up to some key and true from there on.
  [[nodiscard]] place first_where(auto holds) const {
    auto [low, high] = ordered();
    while (low <= high) {
      const place middle = low + ((high - low) >> 1);
      if (holds(value_at(middle))) {
        high = middle - 1;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  number_type type_;
  std::uint64_t sign_;
};

interval passing(const number_line& line, relation op, number a, number b) {
  if (number_line(a.type).is_nan(a.bits) || number_line(b.type).is_nan(b.bits)) return {1, 0};
  const interval all = line.ordered();
  const interval at = line.equal_to(a);
  switch (op) {
    case relation::greater:
      return {at.high + 1, all.high};
    case relation::greater_equal:
      return {at.low, all.high};
    case relation::less:
      return {all.low, at.low - 1};
    case relation::less_equal:
      return {all.low, at.high};
    case relation::between:
      return {at.low, line.equal_to(b).low - 1};
    case relation::finite:
      return line.is_float() ? interval{all.low + 1, all.high - 1} : all;
    default:
      return at;
  }
}

}  // namespace

key_test make_key_test(number_type key, relation op, number a, number b) {
  const number_line line(key);
  const interval passes = passing(line, op, a, b);
  const bool inside = op != relation::not_equal;
  // An empty interval is the outside of the full one.
  if (passes.low > passes.high) return {0, 0, ~std::uint64_t{0}, !inside};
  return {line.fold(), static_cast<std::uint64_t>(passes.low),
          static_cast<std::uint64_t>(passes.high - passes.low), inside};
}

}  // namespace keepif::detail
