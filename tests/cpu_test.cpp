// The ways in which the CPU divides a table: into groups of columns, parts, shares and rounds.
#include <omp.h>

#if KEEPIF_WITH_HIGHWAY
#include <hwy/targets.h>
#endif

#include "support/trial.hpp"

namespace testing_keepif {
namespace {

class Cpu : public testing::Test {
 protected:
  void TearDown() override { omp_set_num_threads(threads_before_); }

  std::vector<std::uint8_t> dropping(double share, index rows) {
    std::bernoulli_distribution drops(share);
    return tabulate(rows, [&](index /*row*/) { return !drops(random); });
  }

  // Nine columns of one width, of which the key is at `key`.
  template <class Key>
  void compact_by_column(index rows, int key) {
    SCOPED_TRACE(testing::Message() << sizeof(Key) << " bytes, key " << key);
    model_table model(false, {std::vector<column_spec>(9, {sizeof(Key)}), rows, rows});
    const auto keep = key % 2 == 0 ? dropping(0.3, rows) : random_flags(rows, random);
    model.set_column(key, std::vector<Key>(keep.begin(), keep.end()));
    keepif::workspace ws(keepif::host, model.table());
    try_verb(verb::compact, ws, model,
             keepif::keep_if(model.column<Key>(key), keepif::greater(Key{})), keep, {key * 37});
  }

  void compact_every_width(index rows, int key) {
    compact_by_column<std::uint8_t>(rows, key);
    compact_by_column<std::int16_t>(rows, key);
    compact_by_column<float>(rows, key);
    compact_by_column<double>(rows, key);
  }

  static void try_stable_verbs(const std::vector<column_spec>& columns, index rows,
                               const std::vector<std::uint8_t>& keep) {
    model_table model(false, {columns, rows, rows});
    keepif::workspace ws(keepif::host, model.table(), keepif::for_partition);
    for (const verb which : {verb::compact, verb::partition, verb::extract}) {
      model.set_count(rows);
      try_verb(which, ws, model, keepif::keep_where(keep.data()), keep, {5});
    }
  }

  std::mt19937_64 random{7};

 private:
  int threads_before_ = omp_get_max_threads();
};

TEST_F(Cpu, TheKeyCanBeAnyColumnOfAGroup) {
  omp_set_num_threads(1);
  for (int key = 0; key < 9; ++key) compact_every_width(40'000 + key, key);
}

#if KEEPIF_WITH_HIGHWAY
TEST_F(Cpu, GroupsOnEveryInstructionSet) {
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    SCOPED_TRACE(hwy::TargetName(left & -left));
    hwy::SetSupportedTargetsForTest(left & -left);
    for (const int key : {2, 8}) compact_every_width(30'001, key);
    for (const int bytes : {1, 2, 3, 4, 6, 8, 12, 24}) {
      try_stable_verbs(std::vector<column_spec>(7, {bytes}), 3001, dropping(0.4, 3001));
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}
#endif

TEST_F(Cpu, ThreadsWithWholeColumns) {
  omp_set_num_threads(3);
  compact_every_width(500'003, 4);
}

// Few drops leave heads that fit their buffers, some make short rounds, and many make rounds that
// fit in the gap; beyond half, partition slides backwards.
TEST_F(Cpu, ThreadsThatShareColumns) {
  const std::vector<column_spec> tables[] = {
      {{4}}, {{12}}, {{8}, {8}, {8}}, {{180}, {2}, {1}}, {{999}}, {{70'001}}, {{9000}, {4}, {4}}};
  int round = 0;
  for (const auto& columns : tables) {
    index row_bytes = 0;
    for (const column_spec& column : columns) row_bytes += column.bytes;
    const index rows = 4'600'000 / row_bytes + 6;
    for (const double share : {0.001, 0.1, 0.45, 0.55, 0.9, 0.999}) {
      const int threads = std::array{2, 8, 3, 5, 7}[round++ % 5];
      SCOPED_TRACE(testing::Message()
                   << row_bytes << " bytes, " << share << " dropped, " << threads << " threads");
      omp_set_num_threads(threads);
      auto keep = dropping(share, rows);
      keep[5] = 0;
      try_stable_verbs(columns, rows, keep);
    }
  }
}

// The gap stays as it is, on either side of what a buffer holds.
TEST_F(Cpu, ThreadsAfterOneBurstOfDrops) {
  const index rows = 600'000;
  omp_set_num_threads(8);
  for (const index burst : {1, 9000, 9500, 40'000}) {
    SCOPED_TRACE(burst);
    try_stable_verbs({{8}}, rows, tabulate(rows, [&](index i) { return i < 5 || i >= 5 + burst; }));
  }
}

}  // namespace
}  // namespace testing_keepif
