// Compiled comparisons against the C++ operators, on the awkward values of each type.
#include <cmath>
#include <limits>
#include <random>

#include "support/backends.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Comparison);

template <class T>
std::vector<T> awkward_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> values = {limits::lowest(),
                           T(limits::lowest() + 1),
                           T(-1),
                           T(0),
                           T(1),
                           T(limits::max() / 2),
                           T(limits::max() / 2 + 1),
                           T(limits::max() - 1),
                           limits::max()};
  if constexpr (std::is_floating_point_v<T>) {
    for (const T magnitude :
         {T(0), limits::denorm_min(), limits::min(), limits::infinity(), limits::quiet_NaN()}) {
      values.insert(values.end(), {magnitude, -magnitude});
    }
  }
  return values;
}

template <class Space, class T>
class comparison_checker {
 public:
  template <class Compiled>
  void check(const char* name, Compiled compiled, const std::function<bool(T)>& plain) {
    for (const bool keep : {true, false}) {
      const auto key = keepif::external(keys_);
      keepif::select_indices(ws_, table_,
                             keep ? keepif::keep_if(key, compiled) : keepif::drop_if(key, compiled),
                             indices_, selected_);
      std::vector<int> expected;
      for (int i = 0; i < rows; ++i) {
        if (plain(values[i % values.size()]) == keep) expected.push_back(i);
      }
      EXPECT_EQ(indices_.read(selected_.front()), expected)
          << name << (keep ? ", kept" : ", dropped");
    }
  }

  const std::vector<T> values = awkward_values<T>();

 private:
  static constexpr int rows =
      90;  // one word for the vector loop, and part of one for the plain loop
  array<Space, T> keys_{tabulate<T>(rows, [&](index i) { return values[i % values.size()]; })};
  array<Space, int> indices_ = array<Space, int>(rows);
  array<Space, index> count_ = scalar<Space>(rows);
  array<Space, index> selected_ = scalar<Space>(0);
  keepif::table table_{rows, count_, {}};
  keepif::workspace<Space> ws_{Space{}, table_};
};

template <class Space, class T>
void check_type() {
  comparison_checker<Space, T> c;
  c.check("is_finite", keepif::is_finite, [](T x) { return std::isfinite(x); });
  c.check("is_finite()", keepif::is_finite(), [](T x) { return std::isfinite(x); });
  for (const T a : c.values) {
    SCOPED_TRACE(testing::Message() << sizeof(T) << "-byte threshold " << +a);
    c.check("greater", keepif::greater(a), [=](T x) { return x > a; });
    c.check("greater_equal", keepif::greater_equal(a), [=](T x) { return x >= a; });
    c.check("less", keepif::less(a), [=](T x) { return x < a; });
    c.check("less_equal", keepif::less_equal(a), [=](T x) { return x <= a; });
    c.check("equal", keepif::equal(a), [=](T x) { return x == a; });
    c.check("not_equal", keepif::not_equal(a), [=](T x) { return x != a; });
    for (const T b : c.values) {
      c.check("between", keepif::between(a, b), [=](T x) { return a <= x && x < b; });
    }
  }
}

template <class Space, class... Types>
void check_types() {
  (check_type<Space, Types>(), ...);
}

TYPED_TEST(Comparison, FloatingPoint) { check_types<TypeParam, float, double>(); }

TYPED_TEST(Comparison, SignedIntegers) {
  check_types<TypeParam, std::int8_t, std::int16_t, std::int32_t, std::int64_t>();
}

TYPED_TEST(Comparison, UnsignedIntegers) {
  check_types<TypeParam, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>();
}

// A map makes the GPU plan, and the plan of a large table loads several keys at once.
template <class Space, class T>
void check_many_keys(index rows) {
  SCOPED_TRACE(testing::Message() << sizeof(T) << "-byte keys");
  const std::vector<T> values = awkward_values<T>();
  std::minstd_rand random(rows);
  const auto keys =
      tabulate<T>(rows, [&](index /*row*/) { return values[random() % values.size()]; });
  const array<Space, T> key(keys);
  const array<Space, int> indices(rows);
  const array<Space, int> places(rows);
  const auto count = scalar<Space>(rows);
  const auto selected = scalar<Space>(0);
  const keepif::table t(rows, count, {});
  keepif::workspace ws(Space{}, t);

  const T high = std::numeric_limits<T>::max() / 2;
  const auto comparison = keepif::between(T(-1), high);
  for (const index first : {0, 16, 3}) {
    const bool keep = first != 16;
    const auto from = keepif::external(key);
    keepif::select_indices(
        ws, t, keep ? keepif::keep_if(from, comparison) : keepif::drop_if(from, comparison),
        indices, selected, keepif::options().first_row(first).old_to_new(places));
    std::vector<int> expected;
    for (int i = 0; i < rows; ++i) {
      if (i < first || (T(-1) <= keys[i] && keys[i] < high) == keep) expected.push_back(i);
    }
    EXPECT_TRUE(indices.read(selected.front()) == expected) << "from row " << first;
  }
}

TYPED_TEST(Comparison, MillionsOfKeys) {
  const index rows = on_device<TypeParam> ? 10'000'019 : 1'200'007;
  check_many_keys<TypeParam, std::int8_t>(rows);
  check_many_keys<TypeParam, std::int16_t>(rows + 100);
  check_many_keys<TypeParam, float>(rows + 200);
  check_many_keys<TypeParam, double>(rows + 300);
}

TYPED_TEST(Comparison, Enums) {
  enum class state : std::int8_t { lost = -1, alive, absorbed };
  const array<TypeParam, state> key{state::lost, state::alive, state::absorbed, state::lost};
  const auto count = scalar<TypeParam>(4);
  const keepif::table t(4, count, {key});
  keepif::workspace ws(TypeParam{}, t);
  keepif::compact(ws, t, keepif::keep_if(key, keepif::greater_equal(state::alive)));
  EXPECT_EQ(key.read(live(ws, t)), (std::vector{state::alive, state::absorbed}));
}

}  // namespace
}  // namespace testing_keepif
