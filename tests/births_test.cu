// Callables that add rows through an appender while their verb runs.
#include <algorithm>

#include "support/paths.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Births);

using ints = std::vector<int>;
using keepif::errc;

// Every `fertile`-th row has a child, whose id is below zero. Rows with odd ids survive; a child
// would not, were it tested.
template <class Appender>
struct breed {
  Appender children;
  int* id;
  int* twin;
  int fertile;

  ON_BOTH bool operator()(const int& own) const {
    const keepif::appender* out = nullptr;
    if constexpr (std::is_pointer_v<Appender>) {
      out = children;
    } else {
      out = &children;
    }
    if (const index row = own % fertile == 0 ? out->claim() : -1; row >= 0) {
      id[row] = twin[row] = -2 - 2 * own;
    }
    return own % 2 == 1;
  }
};

using breed_by_value = breed<keepif::appender>;

struct breed_in_update {
  breed_by_value rule;
  ON_BOTH bool operator()(int& own) const { return rule(own); }
};

struct breed_in_split {
  breed_by_value rule;
  ON_BOTH int operator()(index row) const { return rule(rule.id[row]) ? keepif::stay : 0; }
};

template <class Space>
struct family {
  array<Space, int> id;
  array<Space, int> twin;
  array<Space, int> count;
  keepif::table t;
  keepif::workspace<Space> ws{Space{}, t, keepif::for_partition};

  family(int capacity, int rows)
      : id(iota(capacity)),
        twin(iota(capacity)),
        count(scalar<Space, int>(rows)),
        t(capacity, count, {id, twin}) {}

  breed_by_value every(int fertile) { return {{ws, t}, id.data(), twin.data(), fertile}; }

  // The survivors of `parents` come first and in order, and then the children, in any.
  void expect_next_generation(int parents, int fertile, bool ordered = true) {
    ints rows = id.read(live(ws, t));
    EXPECT_TRUE(rows == twin.read(rows.size()));
    ints expected = tabulate<int>(parents / 2, [](index i) { return 2 * i + 1; });
    for (int own = 0; own < parents; own += fertile) expected.push_back(-2 - 2 * own);
    ASSERT_EQ(rows.size(), expected.size());
    std::sort(rows.begin() + (ordered ? parents / 2 : 0), rows.end(), std::greater());
    if (!ordered) std::ranges::sort(expected, std::greater());
    EXPECT_TRUE(rows == expected);
  }
};

TYPED_TEST(Births, StayBehindTheSurvivorsOfEveryVerb) {
  for (const auto& [n, fertile] : {std::pair{1, 1}, {1000, 1}, {70'001, 3}, {1'500'000, 10}}) {
    SCOPED_TRACE(n);
    using tested = family<TypeParam>;
    tested left(n, 0);
    const auto try_one = [&, n = n, fertile = fertile](auto verb, bool ordered = true) {
      tested f(2 * n, n);
      keepif::set_size(f.ws, left.t, 0);
      take_paths(f.ws);
      verb(f, f.every(fertile));
      EXPECT_TRUE(take_paths(f.ws).contains(path::births));
      f.expect_next_generation(n, fertile, ordered);
    };
    try_one([](tested& f, const breed_by_value& rule) {
      keepif::update_and_compact(f.ws, f.t, std::tuple{f.id.data()}, breed_in_update{rule});
    });
    try_one([](tested& f, const breed_by_value& rule) {
      keepif::partition(f.ws, f.t, keepif::keep_if(f.id, keepif::parallel(rule)), nullptr);
    });
    try_one(
        [](tested& f, const breed_by_value& rule) {
          keepif::compact_unordered(f.ws, f.t, keepif::keep_if(f.id, rule));
        },
        false);
    try_one([&](tested& f, const breed_by_value& rule) {
      keepif::extract(f.ws, f.t, keepif::keep_if(f.id, rule), left.t);
    });
    EXPECT_EQ(live(left.ws, left.t), (n + 1) / 2);
    try_one([&](tested& f, const breed_by_value& rule) {
      keepif::split(f.ws, f.t, breed_in_split{rule}, {left.t});
    });
    EXPECT_TRUE(left.id.read(live(left.ws, left.t)) ==
                tabulate<int>((n + 1) / 2, [](index i) { return 2 * i; }));
  }
}

TYPED_TEST(Births, ThatDoNotFitAreReportedAfterTheVerbHasFinished) {
  const int n = 900'000;
  family<TypeParam> f(n + 100, n);
  keepif::update_and_compact(f.ws, f.t, std::tuple{f.id.data()}, breed_in_update{f.every(1)});
  EXPECT_EQ(expect_error(errc::overflow, "refused 899900 rows", [&] { finish(f.ws); }).needed(),
            2 * n);
  EXPECT_EQ(live(f.ws, f.t), n / 2 + 100);
  EXPECT_TRUE(f.id.read(n / 2) == tabulate<int>(n / 2, [](index i) { return 2 * i + 1; }));
}

// Blocks that start after the overflow must do their part as those before it did.
TYPED_TEST(Births, InAnotherTableMayOverflowInTheMiddleOfAVerb) {
  const int n = 9'000'000;
  for (const bool partitions : {false, true}) {
    family<TypeParam> f(n, n);
    const family<TypeParam> nursery(10, 0);
    const auto selector = keepif::keep_if(
        f.id, breed_by_value{{f.ws, nursery.t}, nursery.id.data(), nursery.twin.data(), 1000});
    partitions ? keepif::partition(f.ws, f.t, selector, nullptr)
               : keepif::compact(f.ws, f.t, selector);
    expect_error(errc::overflow, "needs 9000 rows but its capacity is 10", [&] { finish(f.ws); });
    EXPECT_TRUE(f.twin.read(live(f.ws, f.t)) ==
                tabulate<int>(n / 2, [](index i) { return 2 * i + 1; }));
  }
}

TYPED_TEST(Births, ThroughAPointerToAnAppenderAreKeptOrRefused) {
  const int n = 300'000;
  family<TypeParam> f(2 * n, n);
  const keepif::appender out(f.ws, f.t);
  const auto held = allocate(on_device<TypeParam>, sizeof out);
  copy(on_device<TypeParam>, held.get(), &out, sizeof out);
  const breed<const keepif::appender*> rule{static_cast<keepif::appender*>(held.get()), f.id.data(),
                                            f.twin.data(), 2};
  keepif::partition(f.ws, f.t, keepif::keep_if(f.id, rule), nullptr);
  if constexpr (on_device<TypeParam>) {
    expect_error(errc::invalid_argument, "capture the appender by value", [&] { finish(f.ws); });
    EXPECT_EQ(live(f.ws, f.t), n / 2);
  } else {
    f.expect_next_generation(n, 2);
  }
}

}  // namespace
}  // namespace testing_keepif
