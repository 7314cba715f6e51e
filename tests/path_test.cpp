// A shape for each path. Each test checks the result too, so a path that is asserted is also right.
#include "support/paths.hpp"
#include "support/trial.hpp"

namespace testing_keepif {
namespace {

template <class Space>
class Path : public WithManyThreads<Space> {
 protected:
  // The paths of a verb that keeps `kept` rows in a hundred, by a key in column 0.
  static paths of(verb which, std::vector<column_spec> companions, index rows, int kept,
                  trial_options wanted = {}) {
    companions.insert(companions.begin(), {4});
    model_table model(on_device<Space>, {companions, rows, rows});
    const auto keep = tabulate(rows, [&](index i) { return (i * 37 + 99) % 100 < kept; });
    model.set_column(0, std::vector<int>(keep.begin(), keep.end()));
    keepif::workspace ws(Space{}, model.table(), keepif::for_partition);
    take_paths(ws);
    try_verb(which, ws, model, keepif::keep_if(model.column<int>(0), keepif::greater(0)), keep,
             wanted);
    return take_paths(ws);
  }

  static paths of_split(index rows) {
    model_table model(on_device<Space>, {{{4}, {8}}, rows, rows});
    const auto labels = tabulate<int>(rows, [](index i) { return i % 4 - 2; });
    keepif::workspace ws(Space{}, model.table());
    take_paths(ws);
    try_split(ws, model, array<Space, int>(labels), labels, 2);
    return take_paths(ws);
  }

  static std::vector<column_spec> floats(int count) { return std::vector<column_spec>(count, {4}); }
};

using enum path;

using PathOnCpu = Path<host>;

TEST_F(PathOnCpu, Compact) {
  EXPECT_EQ(of(verb::compact, floats(3), 10'000, 50), paths{in_parts});
  EXPECT_EQ(of(verb::compact, floats(3), 10'000, 50, {.old_to_new = true}), paths{plan});
  EXPECT_EQ(of(verb::compact, {{64}}, 100'000, 50), (paths{plan, threads, buffered_rounds}));
  EXPECT_EQ(of(verb::compact, {{300'000}}, 20, 50), (paths{plan, threads, sliced_rows}));
}

TEST_F(PathOnCpu, Partition) {
  EXPECT_EQ(of(verb::partition, floats(1), 10'000, 70), (paths{plan, spill}));
  EXPECT_EQ(of(verb::partition, floats(1), 10'000, 30), (paths{plan, spill, backwards}));
}

TEST_F(PathOnCpu, Split) { EXPECT_EQ(of_split(10'000), paths{count_labels}); }

#if KEEPIF_WITH_CUDA
using PathOnGpu = Path<device>;

TEST_F(PathOnGpu, Sweeps) {
  EXPECT_EQ(of(verb::compact, floats(7), 10'000, 50), paths{sweep_on_chip});
  EXPECT_EQ(of(verb::compact, floats(19), 1'000'000, 95), paths{sweep_in_stages});
  EXPECT_EQ(of(verb::compact, floats(3), 8'000'000, 50), paths{sweep_in_waves});
  EXPECT_EQ(of(verb::compact, floats(3), 8'000'000, 2), (paths{sweep_in_waves, pull}));
  EXPECT_EQ(of(verb::select_indices, floats(7), 10'000, 50), paths{sweep_on_chip});
}

TEST_F(PathOnGpu, CompactByAPlan) {
  const trial_options mapped{.old_to_new = true};
  EXPECT_EQ(of(verb::compact, floats(3), 100'000, 90, mapped), (paths{plan, slide}));
  EXPECT_EQ(of(verb::compact, floats(3), 100'000, 2, mapped), (paths{plan, pull}));
  EXPECT_EQ(of(verb::compact, floats(40), 100'000, 90), (paths{plan, slide, bands}));
  EXPECT_EQ(of(verb::compact, floats(70), 10'000, 90),
            (paths{plan, slide, bands, several_launches}));
  EXPECT_EQ(of(verb::compact, {{20'000}}, 300, 99), (paths{plan, slide, sliced_rows, bands}));
  EXPECT_EQ(of(verb::compact, {{200'000}}, 100, 20),
            (paths{plan, pull, sliced_rows, repeated_band}));
  EXPECT_EQ(of(verb::compact, {{4, 0, 1000}}, 100, 90), (paths{plan, slide, repeated_band}));
}

TEST_F(PathOnGpu, Partition) {
  EXPECT_EQ(of(verb::partition, floats(3), 8'000'000, 70), (paths{plan, spill}));
  EXPECT_EQ(of(verb::partition, floats(3), 8'000'000, 30), (paths{plan, spill, backwards}));
  EXPECT_EQ(of(verb::partition, {{4, 0, 600}}, 100'000, 55), (paths{plan, spill, repeated_band}));
  // It takes all blocks to have started in time, which is usual but not certain.
  int tries = 0;
  while (tries < 10 && of(verb::partition, floats(3), 100'000, 70) != paths{plan, no_spill})
    ++tries;
  EXPECT_LT(tries, 10);
}

TEST_F(PathOnGpu, Split) { EXPECT_EQ(of_split(10'000), (paths{count_labels, bands})); }
#endif

}  // namespace
}  // namespace testing_keepif
