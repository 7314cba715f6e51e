// Tables whose bytes are shared out unusually: few wide rows, very many planes, and odd widths.
#include "support/paths.hpp"
#include "support/trial.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Shapes);

// Every verb, with most, half and few of the rows kept.
template <class Space>
void try_shape(const std::vector<column_spec>& columns, index capacity, index count) {
  SCOPED_TRACE(testing::Message() << columns[0].bytes << " bytes, " << columns[0].planes
                                  << " planes");
  for (const int kept : {15, 8, 2}) {
    const auto keep = tabulate(capacity, [&](index i) { return (i * i / 3 + i + 15) % 16 < kept; });
    try_every_verb<Space>({columns, capacity, count}, keep);
  }
  model_table source(on_device<Space>, {columns, capacity, count});
  model_table target = outbox_for(on_device<Space>, source, count, 3);
  keepif::workspace ws(Space{}, target.table());
  keepif::append(ws, target.table(), source.table());
  finish(ws);
  target.expect_appended(source, iota<index>(count));
  EXPECT_TRUE(target.matches());
}

TYPED_TEST(Shapes, FewWideRows) {
  try_shape<TypeParam>({{200'003, 1}, {4}}, 7, 7);
  try_shape<TypeParam>({{80'002, 2}, {70'004, 4}, {64'000}, {1}}, 40, 39);
}

TYPED_TEST(Shapes, LongRowsOfEveryAlignment) {
  try_shape<TypeParam>({{131, 3}, {258, 6}, {516, 4}, {1032, 8}, {1729}, {3459, 5}}, 500, 487);
}

TYPED_TEST(Shapes, ShortRowsOfEveryAlignment) {
  try_shape<TypeParam>({{2, 1}, {3, 2}, {4, 3}, {5}, {6, 2}, {7, 1}, {65}, {101}}, 3001, 3001);
}

TYPED_TEST(Shapes, VeryManyPlanes) {
  try_shape<TypeParam>({{4, 0, 5003}, {8}}, 50, 45);
  try_shape<TypeParam>({{1, 1, 301}, {2, 0, 67}, {8, 0, 33}}, 9000, 8999);
}

TYPED_TEST(Shapes, PlanesOfWideRows) {
  try_shape<TypeParam>({{3601, 0, 25}}, 37, 36);
  try_shape<TypeParam>({{70'001, 0, 3}}, 11, 11);
}

TYPED_TEST(Shapes, LabelsThatAreOneOfManyColumns) {
  for (const int outboxes : {2, keepif::max_outboxes}) {
    const index rows = 20'000;
    model_table model(on_device<TypeParam>, {{{4}, {4, 0, 90}, {8}}, rows, rows});
    const auto labels =
        tabulate<int>(rows, [&](index i) { return i * i / 5 % (outboxes + 2) - 2; });
    model.set_column(0, labels);
    keepif::workspace ws(TypeParam{}, model.table());
    try_split(ws, model, model.column<int>(0), labels, outboxes);
  }
}

// A thread that fills holes steps from one to the next, or looks it up if it is far.
TYPED_TEST(Shapes, HolesInRunsAndFarApart) {
  const index rows = 3'000'000;
  const auto keep = tabulate(rows, [](index i) {
    return i / 1000 % 3 == 0 ? i % 499 != 0 : i / 1000 % 3 == 1 ? i % 701 == 0 : i % 3 != 0;
  });
  model_table model(on_device<TypeParam>, {{{4}}, rows, rows - 1});
  keepif::workspace ws(TypeParam{}, model.table());
  const array<TypeParam, std::uint8_t> mask(keep);
  try_verb(verb::unordered, ws, model, keepif::keep_where(mask), keep, {.first_row = 77});
}

// It holds more values at once than a sweep has registers for.
struct heavy_update {
  ON_BOTH bool operator()(std::uint64_t& seed) const {
    constexpr int size = 40;
    std::uint64_t state[size];
    for (int i = 0; i < size; ++i) state[i] = seed * (i + 1);
    for (std::uint64_t round = 0; round <= seed % 3; ++round) {
      for (int i = 0; i < size; ++i) state[i] += state[(i + 1) % size] >> 7;
    }
    for (const std::uint64_t value : state) seed ^= value;
    return seed % 4 != 0;
  }
};

TYPED_TEST(Shapes, AnUpdateThatNeedsManyRegisters) {
  for (const index count : {1, 257, 300'001}) {
    model_table model(on_device<TypeParam>, {{{8}, {3}}, count, count});
    auto* seeds = model.expected<std::uint64_t>(0);
    const auto keep = tabulate(count, [&](index i) { return heavy_update{}(seeds[i]); });
    keepif::workspace ws(TypeParam{}, model.table());
    take_paths(ws);
    keepif::update_and_compact(ws, model.table(), std::tuple{model.column<std::uint64_t>(0)},
                               heavy_update{});
    finish(ws);
    const decided sides(keep, count);
    model.expect_rows(sides.kept, sides.new_count());
    EXPECT_TRUE(model.matches());
    EXPECT_TRUE(!on_device<TypeParam> || take_paths(ws).contains(path::plan));
  }
}

}  // namespace
}  // namespace testing_keepif
