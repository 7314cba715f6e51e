#include <keepif/detail/range_test.hpp>

namespace keepif::detail {

namespace {

__extension__ using place = __int128;  // holds a key of any type, and its neighbours

struct interval {
  place low;
  place high;  // included
};

// Places the values of a key type on the integers, in order.
class number_line {
 public:
  number_line(number_kind kind, int bytes)
      : kind_(kind), sign_(std::uint64_t{1} << (8 * bytes - 1)), bytes_(bytes) {}

  [[nodiscard]] bool is_float() const { return kind_ == number_kind::floating_point; }
  [[nodiscard]] std::uint64_t fold() const { return is_float() ? sign_ - 1 : 0; }

  // Every value but the NaNs, which lie beyond the infinities.
  [[nodiscard]] interval ordered() const {
    if (kind_ == number_kind::unsigned_integer) return {0, place{sign_} * 2 - 1};
    const place top = is_float() ? (bytes_ == 4 ? 0x7f800000 : 0x7ff0000000000000) : sign_ - 1;
    return {-1 - top, top};
  }

  [[nodiscard]] bool is_nan(std::uint64_t bits) const {
    return is_float() && (bits & fold()) > ordered().high;
  }

  // The keys that equal a value: one, but two for a floating-point zero.
  [[nodiscard]] interval equal_to(std::uint64_t bits) const {
    if (is_float() && (bits & fold()) == 0) return {-1, 0};
    const bool negative = kind_ != number_kind::unsigned_integer && (bits & sign_) != 0;
    const place at = negative ? place{bits ^ fold()} - place{sign_} * 2 : place{bits};
    return {at, at};
  }

 private:
  number_kind kind_;
  std::uint64_t sign_;
  int bytes_;
};

interval passing(const number_line& line, relation op, std::uint64_t a, std::uint64_t b) {
  if (line.is_nan(a) || line.is_nan(b)) return {1, 0};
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

range_test make_range_test(number_kind kind, int bytes, relation op, std::uint64_t a,
                           std::uint64_t b) {
  const number_line line(kind, bytes);
  const interval range = passing(line, op, a, b);
  const bool inside = op != relation::not_equal;
  // An empty range is the outside of the full one.
  if (range.low > range.high) return {0, 0, ~std::uint64_t{0}, !inside};
  return {line.fold(), static_cast<std::uint64_t>(range.low),
          static_cast<std::uint64_t>(range.high - range.low), inside};
}

}  // namespace keepif::detail
