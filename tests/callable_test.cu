// What is promised about a user's own callables.
#include <algorithm>

#include "support/trial.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Callable);

ON_BOTH unsigned count_call(unsigned* calls) { return keepif::detail::fetch_add(calls, 1U); }

// The key is the row's index, so this serves as a predicate on either.
struct counting {
  unsigned* calls;
  ON_BOTH bool operator()(index row) const {
    count_call(calls + row);
    return row % 3 != 0;
  }
};

struct counting_update {
  counting test;
  ON_BOTH bool operator()(int& row) const { return test(row); }
};

// Sends `leaving` rows in a hundred to outboxes 0 and 1.
struct counting_labels {
  unsigned* calls;
  int leaving;

  [[nodiscard]] ON_BOTH int answer(index row) const {
    return row % 100 < leaving ? static_cast<int>(row % 7 == 0) : keepif::stay;
  }
  ON_BOTH int operator()(index row) const {
    count_call(calls + row);
    return answer(row);
  }
};

template <class Space>
struct counted_table {
  model_table model;
  array<Space, unsigned> calls;
  keepif::workspace<Space> ws;

  counted_table(index capacity, index count)
      : model(on_device<Space>, {{{4}, {8}}, capacity, count}),
        calls(std::vector<unsigned>(capacity)),
        ws(Space{}, model.table(), keepif::for_partition) {
    model.set_column(0, iota(capacity));
  }

  void expect_one_call_each(index first, index last) const {
    EXPECT_TRUE(calls.read() ==
                tabulate<unsigned>(calls.size(), [&](index i) { return first <= i && i < last; }));
  }

  void split(const counting_labels& labels) {
    try_split(ws, model, labels,
              tabulate<int>(model.count(), [&](index i) { return labels.answer(i); }), 2);
  }
};

TYPED_TEST(Callable, RunsOnceOnEachLiveRowAndOnNoOther) {
  for (const index count : {0, 1, 70'001, 999'999}) {
    const index capacity = count + 1000;
    const trial_options from{count / 10};
    const auto keep = tabulate(capacity, [](index i) { return i % 3 != 0; });
    for (const verb which : all_verbs) {
      counted_table<TypeParam> by_key(capacity, count);
      try_verb(which, by_key.ws, by_key.model,
               keepif::keep_if(by_key.model.template column<int>(0), counting{by_key.calls.data()}),
               keep, from);
      by_key.expect_one_call_each(from.first_row, count);

      counted_table<TypeParam> by_row(capacity, count);
      try_verb(which, by_row.ws, by_row.model, keepif::keep_rows(counting{by_row.calls.data()}),
               keep);
      by_row.expect_one_call_each(0, count);
    }

    counted_table<TypeParam> updated(capacity, count);
    keepif::update_and_compact(updated.ws, updated.model.table(),
                               std::tuple{updated.model.template column<int>(0)},
                               counting_update{{updated.calls.data()}});
    updated.expect_one_call_each(0, count);

    counted_table<TypeParam> labelled(capacity, count);
    labelled.split({labelled.calls.data(), 50});
    labelled.expect_one_call_each(0, count);
  }
}

TYPED_TEST(Callable, IsAskedOnceForEachLabelHoweverManyRowsLeave) {
  const index n = 2'000'000;
  counted_table<TypeParam> t(n, n);
  t.ws = keepif::workspace(TypeParam{}, t.model.table());  // with no spill area to hold them
  t.split({t.calls.data(), 90});
  t.expect_one_call_each(0, n);
}

// Keeps some 200 registers live, so that a block of 1,024 threads could not hold it.
struct heavy {
  ON_BOTH bool operator()(int key) const {
    constexpr int size = 200;
    unsigned state[size];
    for (int i = 0; i < size; ++i) state[i] = static_cast<unsigned>(key) * (2 * i + 1) + i;
    for (int round = 0; round < 2 + key % 2; ++round) {
      for (int i = 0; i < size; ++i) state[i] = state[i] * 31 + (state[(i + 77) % size] >> 3);
    }
    unsigned sum = 0;
    for (const unsigned value : state) sum ^= value;
    return (sum >> 9) % 3 != 0;
  }
};

TYPED_TEST(Callable, MayNeedManyRegisters) {
  const index n = 50'000;
  const auto keep = tabulate(n, [](index i) { return heavy{}(static_cast<int>(i)); });
  for (const verb which : {verb::compact, verb::partition}) {
    counted_table<TypeParam> t(n, n);
    try_verb(which, t.ws, t.model, keepif::keep_if(t.model.template column<int>(0), heavy{}), keep);
  }
}

template <int Floats>
struct record {
  float values[Floats];
};

struct first_is_negative {
  template <class Record>
  ON_BOTH bool operator()(const Record& row) const {
    return row.values[0] < 0;
  }
};

template <class Space, int Floats>
void drop_by_record_key() {
  const index n = 3000;
  model_table model(on_device<Space>, {{{4 * Floats}, {4}}, n, n});
  model.set_column(0, tabulate<float>(n * Floats, [](index i) { return i / Floats % 5 - 1; }));
  keepif::workspace ws(Space{}, model.table());
  try_verb(verb::compact, ws, model,
           keepif::drop_if(model.column<record<Floats>>(0), first_is_negative{}),
           tabulate(n, [](index i) { return i % 5 != 0; }));
}

TYPED_TEST(Callable, TakesAKeyOfAnySize) {
  drop_by_record_key<TypeParam, 11>();
  drop_by_record_key<TypeParam, 1000>();
}

TYPED_TEST(Callable, SeesAnOffsetViewOfAColumnAsItWas) {
  const index n = 300'000;
  counted_table<TypeParam> t(n, n - 1);
  const auto next_row = keepif::external(t.model.template column<int>(0) + 1);
  try_verb(verb::compact, t.ws, t.model, keepif::keep_if(next_row, counting{t.calls.data()}),
           tabulate(n, [](index i) { return (i + 1) % 3 != 0; }));
}

struct deposit {
  ON_BOTH bool operator()(int id, int& total) const {
    total += id;
    return id % 2 == 0;
  }
};

TYPED_TEST(Callable, UpdatesAnExternalArrayWithoutMovingIt) {
  const index n = 5000;
  counted_table<TypeParam> t(n, n);
  const array<TypeParam, int> totals(iota(n));
  keepif::update_and_compact(t.ws, t.model.table(),
                             std::tuple{t.model.template column<int>(0), keepif::external(totals)},
                             deposit{});
  t.model.expect_rows(tabulate<index>(n / 2, [](index i) { return 2 * i; }), n / 2);
  EXPECT_TRUE(t.model.matches());
  EXPECT_EQ(totals.read(), tabulate<int>(n, [](index i) { return 2 * i; }));
}

TEST(CallableOnCpu, MayThrow) {
  const index n = 1'000'000;
  counted_table<host> t(n, n);
  const auto refuse = [](index row) {
    if (row == 900'000) throw std::domain_error("no");
    return row % 2 == 0;
  };
  EXPECT_THROW(keepif::compact(t.ws, t.model.table(), keepif::keep_rows(refuse)),
               std::domain_error);
  EXPECT_TRUE(t.model.matches());
  t.split({t.calls.data(), 1});
}

TEST(CallableOnCpu, AnUpdateThatThrowsLosesNoLiveRow) {
  const int n = 400'000;
  const int last_tested = 300'000;
  std::vector<int> id = iota(n);
  std::vector<int> copy = id;
  std::vector<double> wider(id.begin(), id.end());
  int count = n;
  const keepif::table t(n, &count, {id, copy, wider});
  keepif::workspace ws(keepif::host, t);
  const auto step = [](int& own) {
    return own == last_tested ? throw std::domain_error("no") : own % 2 == 0;
  };
  EXPECT_THROW(keepif::update_and_compact(ws, t, std::tie(id), step), std::domain_error);

  id.resize(count);
  copy.resize(count);
  EXPECT_EQ(id, copy);
  EXPECT_TRUE(std::equal(id.begin(), id.end(), wider.begin()));
  EXPECT_EQ(std::ranges::adjacent_find(id, std::greater_equal<>()), id.end());
  const auto must_stay = [](int own) { return own % 2 == 0 || own >= last_tested; };
  EXPECT_EQ(std::count_if(id.begin(), id.end(), must_stay), n - last_tested / 2);
}

}  // namespace
}  // namespace testing_keepif
