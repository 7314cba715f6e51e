// Tables with more tiles than the GPU holds at once, and more rows than 32 bits count.
#include "support/trial.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Large);

// Fills `target` with copies of `period`.
template <class Space>
void tile(const array<Space, std::uint8_t>& target, const std::vector<std::uint8_t>& period) {
  target.write(period);
  for (std::size_t filled = period.size(); filled < target.size(); filled *= 2) {
    copy(on_device<Space>, target.data() + filled, target.data(),
         std::min(filled, target.size() - filled));
  }
}

// Checks that `bytes` from `first` on are copies of `period`.
template <class Space>
void expect_tiled(const array<Space, std::uint8_t>& found, index first, index bytes,
                  std::vector<std::uint8_t> period) {
  while (period.size() < 1 << 22) {
    const auto once = period;
    period.insert(period.end(), once.begin(), once.end());
  }
  const auto step = static_cast<index>(period.size());
  for (index at = 0; at < bytes; at += step) {
    const auto part = found.read(std::min(step, bytes - at), first + at);
    ASSERT_TRUE(std::equal(part.begin(), part.end(), period.begin())) << "from " << first + at;
  }
}

TYPED_TEST(Large, MoreThanTwoToThe31Rows) {
  const index n = (index{1} << 31) + 5;
  const index kept = 1'073'741'827;
  const array<TypeParam, std::uint8_t> value(n);
  const array<TypeParam, std::uint8_t> even(n);
  const auto expect_run = [&](index first, index rows, int parity) {
    expect_tiled(value, first, rows, tabulate(128, [&](index i) { return 2 * i + parity; }));
  };
  tile(even, {1, 0});
  const auto count = scalar<TypeParam, std::uint32_t>(0);
  const keepif::table t(n, count, {value});
  keepif::workspace ws(TypeParam{}, t, keepif::for_partition);

  for (const bool partitions : {false, true}) {
    tile(value, iota<std::uint8_t>(256));
    keepif::set_size(ws, t, n);
    if (partitions) {
      keepif::partition(ws, t, keepif::keep_where(even), nullptr);
      expect_run(kept, n - kept, 1);
    } else {
      keepif::compact(ws, t, keepif::keep_where(even));
    }
    EXPECT_EQ(live(ws, t), kept);
    EXPECT_EQ(value.read(1, kept - 1)[0], 4);
    expect_run(0, kept, 0);
  }

  // Moves from beyond row 2^31.
  tile(value, iota<std::uint8_t>(256));
  keepif::set_size(ws, t, n);
  keepif::compact_unordered(ws, t, keepif::keep_where(even));
  EXPECT_EQ(live(ws, t), kept);
  EXPECT_EQ(value.read(1, kept - 2)[0], 4);
}

// 251 divides no power of two, so an index that wrapped at 32 bits would find another value.
TYPED_TEST(Large, MoreThanTwoToThe32Rows) {
  const index periods = 17'200'000;
  const index n = periods * 251;
  static_assert(periods * 250 > index{1} << 32);
  const array<TypeParam, std::uint8_t> value(n);
  const auto count = scalar<TypeParam>(n);
  const keepif::table t(n, count, {value});
  keepif::workspace ws(TypeParam{}, t, keepif::for_partition);
  const auto all_but_250 = keepif::keep_if(value, keepif::less<std::uint8_t>(250));

  for (const bool partitions : {false, true}) {
    tile(value, iota<std::uint8_t>(251));
    keepif::set_size(ws, t, n);
    if (partitions) {
      keepif::partition(ws, t, all_but_250, nullptr);
      expect_tiled(value, n - periods, periods, {250});
    } else {
      keepif::compact(ws, t, all_but_250);
    }
    EXPECT_EQ(live(ws, t), n - periods);
    expect_tiled(value, 0, n - periods, iota<std::uint8_t>(250));
  }
}

TYPED_TEST(Large, AColumnOfMoreThanTwoToThe32Bytes) {
  const index row_bytes = 65'537;
  const index periods = 2200;
  const index n = periods * 31;
  const auto period = tabulate(31 * row_bytes, [](index i) { return i % 251; });
  const array<TypeParam, std::uint8_t> wide(n * row_bytes);
  tile(wide, period);
  const array<TypeParam, std::uint8_t> keep(tabulate(n, [](index i) { return i % 31; }));
  const auto count = scalar<TypeParam, int>(n);
  const keepif::table t(n, count, {keepif::column::rows(wide, row_bytes)});
  keepif::workspace ws(TypeParam{}, t);
  keepif::compact(ws, t, keepif::keep_where(keep));
  EXPECT_EQ(live(ws, t), n - periods);
  expect_tiled(wide, 0, (n - periods) * row_bytes, {period.begin() + row_bytes, period.end()});
}

// The spill area holds one of these columns at a time, so partition takes several rounds.
TYPED_TEST(Large, ManyWavesOfTiles) {
  const index n = 9'000'017;
  for (const int kept_in_100 : {99, 55, 45}) {
    std::mt19937_64 random(kept_in_100);
    const auto keep = tabulate(n, [&](index i) {
      return i < 100'000 || random() % 100 < static_cast<unsigned>(kept_in_100);
    });
    try_every_verb<TypeParam>({{{4}, {4, 4}, {1}, {2}}, n, n}, keep);
  }
}

TYPED_TEST(Large, WideRowsWithANarrowKey) {
  const index n = 400'003;
  try_every_verb<TypeParam>({{{180}, {4}}, n, n},
                            tabulate(n, [](index i) { return i % 3001 != 7; }));
}

// The scratch then has too few counters for tiles of whole rows.
TYPED_TEST(Large, WideRowsToManyOutboxes) {
  const index n = 2'000'003;
  model_table model(on_device<TypeParam>, {{{8}, {44}}, n, n});
  const auto labels =
      tabulate<int>(n, [](index i) { return i % 3 == 0 ? i * 7 % 64 : keepif::stay; });
  model.set_column(0, std::vector<index>(labels.begin(), labels.end()));
  keepif::workspace ws(TypeParam{}, model.table());
  try_split(ws, model, model.column<index>(0), labels, 64);
}

}  // namespace
}  // namespace testing_keepif
