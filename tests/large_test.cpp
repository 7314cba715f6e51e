// Tables with more tiles than the GPU holds at once, and more rows than 32 bits count.
#include "support/trial.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Large);

TYPED_TEST(Large, MoreThanTwoToThe31Rows) {
  const index n = (index{1} << 31) + 5;
  const index kept = 1'073'741'827;
  const array<TypeParam, std::uint8_t> value(n);
  const array<TypeParam, std::uint8_t> even(n);
  const auto fill = [&](const array<TypeParam, std::uint8_t>& target, auto rule) {
    target.write(tabulate(256, rule));
    for (index filled = 256; filled < n; filled *= 2) {
      copy(on_device<TypeParam>, target.data() + filled, target.data(),
           std::min(filled, n - filled));
    }
  };
  // Checks that `rows` rows from `first` run 0, 2, 4, ... plus `parity`.
  const auto expect_run = [&](index first, index rows, int parity) {
    const auto pattern = tabulate(1 << 24, [&](index i) { return 2 * i + parity; });
    for (index at = 0; at < rows; at += 1 << 24) {
      const auto part = value.read(std::min<index>(1 << 24, rows - at), first + at);
      ASSERT_TRUE(std::equal(part.begin(), part.end(), pattern.begin()))
          << "from row " << first + at;
    }
  };
  fill(even, [](index i) { return i % 2 == 0; });
  const auto count = scalar<TypeParam, std::uint32_t>(0);
  const keepif::table t(n, count, {value});
  keepif::workspace ws(TypeParam{}, t, keepif::for_partition);

  for (const bool partitions : {false, true}) {
    fill(value, [](index i) { return i; });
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
  fill(value, [](index i) { return i; });
  keepif::set_size(ws, t, n);
  keepif::compact_unordered(ws, t, keepif::keep_where(even));
  EXPECT_EQ(live(ws, t), kept);
  EXPECT_EQ(value.read(1, kept - 2)[0], 4);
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
