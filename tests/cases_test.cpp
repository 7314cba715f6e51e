// Inputs that have broken other compaction code, with their known results.
#include <array>
#include <cmath>
#include <limits>

#include "support/trial.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Cases);

using ints = std::vector<int>;

// One column, with id[i] = i.
template <class Space>
struct id_table {
  array<Space, int> id;
  array<Space, index> count;
  keepif::table table;

  id_table(index capacity, index rows)
      : id(iota(capacity)), count(scalar<Space>(rows)), table(capacity, count, {id}) {}

  [[nodiscard]] index id_sum() const {
    const ints ids = id.read(count.front());
    return std::accumulate(ids.begin(), ids.end(), index{0});
  }
};

TYPED_TEST(Cases, OneVariableIsTheCountInAndOut) {
  const index capacity = 1'000'000;
  const auto keep = tabulate(capacity, [](index i) { return i % 3 != 0; });
  const id_table<TypeParam> t(capacity, 70'001);
  keepif::workspace ws(TypeParam{}, t.table);
  keepif::compact(ws, t.table, keepif::keep_where(array<TypeParam, std::uint8_t>(keep)));
  EXPECT_EQ(live(ws, t.table), 46'667);
  EXPECT_EQ(t.id_sum(), 1'633'356'667);

  try_every_verb<TypeParam>({{{4}, {8}}, capacity, 70'001}, keep);
  try_every_verb<TypeParam>({{{4}, {8}}, capacity, capacity}, keep);
}

TYPED_TEST(Cases, NoStateIsLeftByTheLastCall) {
  const index n = 1 << 20;
  const id_table<TypeParam> t(n, n);
  const array<TypeParam, std::uint8_t> some(tabulate(n, [](index i) { return i % 7 != 3; }));
  keepif::workspace ws(TypeParam{}, t.table, keepif::for_partition);
  for (int round = 0; round < 6; ++round) {
    t.id.write(iota(n));
    keepif::set_size(ws, t.table, n);
    keepif::compact(ws, t.table, keepif::keep_if(t.id, keepif::greater_equal(0)));
    EXPECT_EQ(live(ws, t.table), n);
    EXPECT_EQ(t.id_sum(), n * (n - 1) / 2);

    if (round % 3 == 0) keepif::compact(ws, t.table, keepif::keep_where(some));
    if (round % 3 == 1) keepif::partition(ws, t.table, keepif::keep_where(some), nullptr);
    if (round % 3 == 2) keepif::compact_unordered(ws, t.table, keepif::keep_where(some));
    EXPECT_EQ(live(ws, t.table), 898'779);
    EXPECT_EQ(t.id_sum(), 471'218'370'267);
  }
}

TYPED_TEST(Cases, EverySizeTo130) {
  for (index n = 0; n <= 130; ++n) {
    std::mt19937_64 random(n);
    try_every_verb<TypeParam>({{{4}, {3}}, n + n % 2, n},
                              tabulate(n + 1, [&](index) { return random() % 2; }));
  }
}

// Tile sizes are multiples of 32 that depend on the device and the count, so this walks over them.
TYPED_TEST(Cases, SizesNextToATileBoundary) {
  std::vector<index> edges = {256, 512, 768, 1024, 1536, 2048, 4096, 8192, 16'384, 65'536};
  for (const index blocks : {132, 660}) edges.insert(edges.end(), {blocks * 768, blocks * 1024});
  const index capacity = edges.back() + 1;
  const auto keep = tabulate(capacity, [](index i) { return i % 5 != 1; });
  for (const index edge : edges) {
    for (const index n : {edge - 1, edge, edge + 1}) {
      try_every_verb<TypeParam>({{{4}}, n + 1, n}, [&] {
        auto flags = keep;
        flags.resize(n + 1, 1);
        return flags;
      }());
    }
  }

  model_table model(on_device<TypeParam>, {{{4}, {12}}, 8500, 0});
  keepif::workspace ws(TypeParam{}, model.table());
  const array<TypeParam, std::uint8_t> mask(keep);
  for (index edge = 32; edge < 8500; edge += 32) {
    model.set_count(edge + edge / 32 % 3 - 1);
    try_verb(verb::compact, ws, model, keepif::keep_where(mask), keep);
  }
}

TYPED_TEST(Cases, NothingThere) {
  try_every_verb<TypeParam>({{{4}, {12}}, 100, 0}, std::vector<std::uint8_t>(100, 0));

  const auto count = scalar<TypeParam>(0);
  const auto dropped = scalar<TypeParam>(-1);
  const auto outbox_count = scalar<TypeParam>(0);
  float* const none = nullptr;
  const keepif::table t(0, count, {none, keepif::column::bytes(nullptr, 12)});
  const keepif::table outbox(0, outbox_count, {none, keepif::column::bytes(nullptr, 12)});
  keepif::workspace ws(TypeParam{}, t, keepif::for_partition);
  const auto selector = keepif::keep_if(none, keepif::greater(0.0F));
  keepif::compact(ws, t, selector);
  keepif::compact_unordered(ws, t, selector);
  keepif::partition(ws, t, selector, dropped);
  keepif::extract(ws, t, selector, outbox);
  keepif::split(ws, t, static_cast<int*>(nullptr), {outbox});
  keepif::append(ws, t, outbox);
  EXPECT_EQ(live(ws, t), 0);
  EXPECT_EQ(dropped.front(), 0);
  EXPECT_EQ(outbox_count.front(), 0);
}

TYPED_TEST(Cases, ATableWithNoColumnsStillCounts) {
  try_every_verb<TypeParam>({{}, 5000, 4999}, tabulate(5000, [](index i) { return i % 3; }));
}

TYPED_TEST(Cases, EverythingLeaves) {
  const array<TypeParam, int> x{4, 5, 6};
  const auto count = scalar<TypeParam>(3);
  const keepif::table t(3, count, {x});
  keepif::workspace ws(TypeParam{}, t);
  for (int call = 0; call < 2; ++call) {
    keepif::compact(ws, t, keepif::keep_if(x, keepif::greater(6)));
    EXPECT_EQ(live(ws, t), 0);
  }
  try_every_verb<TypeParam>({{{4}}, 3, 3}, {0, 0, 0});
}

TYPED_TEST(Cases, FlagsOtherThanZeroAndOne) {
  const array<TypeParam, int> x{10, 11, 12, 13, 14, 15};
  const std::vector<std::uint8_t> flags = {0, 2, 0, 255, 1, 128};
  const auto count = scalar<TypeParam>(6);
  const keepif::table t(6, count, {x});
  keepif::workspace ws(TypeParam{}, t);
  const array<TypeParam, std::uint8_t> mask(flags);
  keepif::compact(ws, t, keepif::keep_where(mask));
  EXPECT_EQ(x.read(live(ws, t)), (ints{11, 13, 14, 15}));
  EXPECT_EQ(mask.read(), flags);

  try_every_verb<TypeParam>({{{4}}, 600, 600},
                            tabulate(600, [&](index i) { return flags[i % 6]; }));
}

TYPED_TEST(Cases, NotANumber) {
  const auto survivors = [](auto select) {
    const float inf = std::numeric_limits<float>::infinity();
    const array<TypeParam, float> key{1, std::nanf(""), -0.0F, 0.25F, inf, -inf, 0.75F};
    const id_table<TypeParam> ids(7, 7);
    const keepif::table t(7, ids.count, {key, ids.id});
    keepif::workspace ws(TypeParam{}, t);
    keepif::compact(ws, t, select(key.data()));
    return ids.id.read(live(ws, t));
  };
  EXPECT_EQ(survivors([](float* key) { return keepif::keep_if(key, keepif::greater(0.5F)); }),
            (ints{0, 4, 6}));
  EXPECT_EQ(survivors([](float* key) { return keepif::drop_if(key, keepif::less_equal(0.5F)); }),
            (ints{0, 1, 4, 6}));
}

TYPED_TEST(Cases, ManyColumns) {
  const std::array widths = {4, 8, 1, 12, 2, 16, 4};
  const auto keep = tabulate(20'000, [](index i) { return i * i % 11 < 6; });
  for (const int columns : {11, 35, 63, 64, 65, 300}) {
    table_spec spec{{}, 20'000, 19'001};
    for (int c = 0; c < columns; ++c) spec.columns.push_back({widths[c % widths.size()]});
    try_every_verb<TypeParam>(spec, keep);
  }
  try_every_verb<TypeParam>({std::vector<column_spec>(1000, {4}), 3000, 2999},
                            {keep.begin(), keep.begin() + 3000});
}

// Tiles that keep few rows read only those, which takes a different path for each kind of key.
TYPED_TEST(Cases, AlmostEverythingLeaves) {
  for (const index n : {5000, 300'000, 1'500'000}) {
    const auto keep = tabulate(n, [](index i) { return i < 700 || i * i % 101 == 4; });
    try_every_verb<TypeParam>({{{4}, {44}, {8, 8}, {1}}, n, n}, keep);
  }
}

TYPED_TEST(Cases, VeryWideRows) {
  const auto keep = tabulate(300, [](index i) { return i * i % 7 < 3; });
  try_every_verb<TypeParam>({{{65'537}, {4}}, 300, 290}, keep);
  try_every_verb<TypeParam>({{{1500}, {3072}, {4100, 4}}, 300, 290}, keep);
}

TYPED_TEST(Cases, MisalignedColumnsAndScratch) {
  const table_spec spec{
      {{1, 1}, {2, 2}, {4, 4}, {8, 8}, {12, 4}, {16, 16}, {8, 1}}, 100'000, 99'999};
  const auto keep = tabulate(spec.capacity, [](index i) { return i % 3 != 1; });
  try_every_verb<TypeParam>(spec, keep);

  model_table model(on_device<TypeParam>, spec);
  const std::size_t bytes =
      keepif::required_bytes(TypeParam{}, model.table(), keepif::for_partition);
  const array<TypeParam, char> pool(std::vector<char>(bytes + 2, 0x5a));
  keepif::workspace ws(TypeParam{}, model.table(), keepif::for_partition, pool.data() + 1, bytes);
  const array<TypeParam, std::uint8_t> mask(keep);
  for (const verb which : all_verbs) try_verb(which, ws, model, keepif::keep_where(mask), keep);
  EXPECT_EQ(pool.front(), 0x5a);
  EXPECT_EQ(pool.read().back(), 0x5a);
}

TYPED_TEST(Cases, PitchIsNotTakenForContiguous) {
  constexpr int pad = -99;
  const array<TypeParam, int> planes{1, 2, 3, pad, pad, 4, 5, 6, pad, pad};
  const auto count = scalar<TypeParam>(3);
  const keepif::table t(3, count, {keepif::column::planes(planes.data(), 2, 5)});
  keepif::workspace ws(TypeParam{}, t);
  keepif::compact(ws, t, keepif::drop_if(planes.data(), keepif::equal(2)));
  EXPECT_EQ(live(ws, t), 2);
  ints after = planes.read();
  after[2] = after[7] = 0;  // unspecified
  EXPECT_EQ(after, (ints{1, 3, 0, pad, pad, 4, 6, 0, pad, pad}));

  try_every_verb<TypeParam>({{{4, 0, 6}}, 5000, 4000},
                            tabulate(5000, [](index i) { return i % 4; }));
}

TYPED_TEST(Cases, TheDroppedSideKeepsItsOrder) {
  const array<TypeParam, int> x{5, 2, 9, 4, 7, 6};
  const array<TypeParam, int> odd{1, 0, 1, 0, 1, 0};
  const auto count = scalar<TypeParam>(6);
  const auto dropped = scalar<TypeParam, int>(0);
  const keepif::table t(6, count, {x});
  keepif::workspace ws(TypeParam{}, t, keepif::for_partition);
  keepif::partition(ws, t, keepif::drop_where(odd), dropped);
  EXPECT_EQ(live(ws, t), 3);
  EXPECT_EQ(dropped.front(), 3);
  EXPECT_EQ(x.read(), (ints{2, 4, 6, 5, 9, 7}));
}

TYPED_TEST(Cases, ShapesOfRealCodes) {
  const auto repeat = [](int times, std::vector<column_spec> some, std::vector<column_spec> rest) {
    for (int i = 0; i < times; ++i) rest.insert(rest.end(), some.begin(), some.end());
    return rest;
  };
  const std::vector<column_spec> shapes[] = {
      repeat(7, {{8}}, {{2}, {4}, {8}}),  // particle-in-cell
      repeat(5, {{32}},
             {{24}, {24}, {24}, {24}, {12}, {8}, {8}, {4}, {4, 0, 6}}),  // molecular dynamics
      repeat(3, {{12}, {12}, {16}, {4}, {12}, {180}}, {{4}, {4}}),       // Gaussian splats
      {{44}}};                                                           // wavefront
  std::mt19937_64 random(7);
  for (const auto& columns : shapes) {
    try_every_verb<TypeParam>({columns, 40'000, 39'000},
                              tabulate(40'000, [&](index) { return random() % 50; }));
  }
}

}  // namespace
}  // namespace testing_keepif
