// Seeded random tables, verbs, selectors and options, against the reference.
#include <omp.h>

#if KEEPIF_WITH_HIGHWAY
#include <hwy/targets.h>
#endif

#include "support/trial.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Random);

struct is_odd {
  ON_BOTH bool operator()(int key) const { return key % 2 != 0; }
};

// Reads the key of another row, which a verb that had begun to move rows would get wrong.
struct mirrored {
  const int* key;
  index last;
  ON_BOTH int operator()(index row) const { return key[last - row]; }
};

struct step {
  ON_BOTH bool operator()(int& key, std::uint16_t& age, const int& increment) const {
    age = static_cast<std::uint16_t>(age + increment);
    key += 2;
    return key % 2 != 0;
  }
};

// Columns 0 (the key), 1 and 2 have fixed types; the rest are random.
template <class Space>
class random_trial {
 public:
  random_trial(int seed, index max_bytes)
      : random_(seed),
        model_(on_device<Space>, random_spec({4, 2, 4}, max_bytes, random_), seed),
        ws_(Space{}, model_.table(), keepif::for_partition) {}

  void run_one_verb() {
    const index capacity = model_.spec().capacity;
    model_.set_count(one_in(3) ? capacity : below(capacity + 1));
    keep_ = random_flags(capacity, random_);
    wanted_ = {one_in(3) ? below(model_.count() + 1) : 0, one_in(2), one_in(5), one_in(5),
               one_in(5)};
    switch (below(10)) {
      case 0:
        return append();
      case 1:
        return update();
      case 2:
      case 3:
        return split();
      default:
        return filter(one_in(3) ? verb::compact : all_verbs[below(std::size(all_verbs))]);
    }
  }

 private:
  index below(index limit) { return static_cast<index>(random_() % limit); }
  bool one_in(int n) { return below(n) == 0; }

  int* key() { return model_.column<int>(0); }

  void set_odd_keys() {
    model_.set_column(0, tabulate<int>(model_.count(), [&](index i) { return 2 * i + keep_[i]; }));
  }

  template <class Value>
  mirrored set_mirrored(const std::vector<Value>& values) {
    const index last = model_.count() - 1;
    model_.set_column(0, tabulate<int>(last + 1, [&](index i) { return values[last - i]; }));
    return {key(), last};
  }

  template <class T>
  void filter_by_mask(verb which) {
    const auto top_bit = static_cast<T>(T{1} << (8 * sizeof(T) - 1));
    const array<Space, T> drop(
        tabulate<T>(keep_.size(), [&](index i) { return keep_[i] ? 0 : top_bit; }));
    try_verb(which, ws_, model_, keepif::drop_where(drop), keep_, wanted_);
  }

  void filter(verb which) {
    switch (below(7)) {
      case 0:
        return filter_by_mask<std::uint8_t>(which);
      case 1:
        return filter_by_mask<std::uint16_t>(which);
      case 2:
        return filter_by_mask<std::uint64_t>(which);
      case 3:
        set_odd_keys();
        return try_verb(which, ws_, model_, keepif::keep_if(key(), is_odd{}), keep_, wanted_);
      case 4:
        return try_verb(which, ws_, model_,
                        keepif::keep_rows(keepif::parallel(set_mirrored(keep_))), keep_, wanted_);
      default:
        model_.set_column(
            0, tabulate<float>(model_.count(), [&](index i) { return keep_[i] ? i : -1 - i; }));
        return try_verb(which, ws_, model_,
                        keepif::keep_if(model_.column<float>(0), keepif::greater_equal(0.0F)),
                        keep_, wanted_);
    }
  }

  void update() {
    SCOPED_TRACE("update_and_compact");
    set_odd_keys();
    model_.set_column(2, tabulate<int>(model_.count(), [](index i) { return i % 1000; }));
    for (index i = wanted_.first_row; i < model_.count(); ++i) {
      step{}(model_.expected<int>(0)[i], model_.expected<std::uint16_t>(1)[i],
             model_.expected<int>(2)[i]);
    }
    std::fill_n(keep_.begin(), wanted_.first_row, 1);
    const decided sides(keep_, model_.count());
    option_set<Space> set(model_, wanted_);
    keepif::update_and_compact(
        ws_, model_.table(),
        std::tuple{key(), model_.column<std::uint16_t>(1), model_.column<const int>(2)}, step{},
        set.options);
    finish(ws_);
    set.expect(sides.kept, sides.new_count());
  }

  void split() {
    const int outboxes = static_cast<int>(one_in(8) ? 64 : below(10));
    const auto labels = tabulate<int>(keep_.size(), [&](index i) {
      const index bin = keep_[i] != 0 ? keepif::stay : below(outboxes + 1);
      return bin == outboxes ? keepif::discard : bin;
    });
    if (one_in(3)) {
      try_split(ws_, model_, keepif::parallel(set_mirrored(labels)), labels, outboxes, wanted_);
    } else if (one_in(2)) {
      model_.set_column(0, labels);
      try_split(ws_, model_, key(), labels, outboxes, wanted_);
    } else {
      const array<Space, std::uint8_t> narrow(
          std::vector<std::uint8_t>(labels.begin(), labels.end()));
      try_split(ws_, model_, narrow, labels, outboxes, wanted_);
    }
  }

  void append() {
    SCOPED_TRACE("append");
    const index room = model_.spec().capacity - model_.count();
    model_table source = outbox_for(on_device<Space>, model_, room, 3);
    source.set_count(one_in(2) ? room : below(room + 1));
    keepif::append(ws_, model_.table(), source.table());
    finish(ws_);
    model_.expect_appended(source, iota<index>(source.count()));
    EXPECT_TRUE(model_.matches());
    EXPECT_TRUE(source.matches());
  }

  std::mt19937_64 random_;
  model_table model_;
  keepif::workspace<Space> ws_;
  std::vector<std::uint8_t> keep_;
  trial_options wanted_;
};

template <class Space>
void run_seeds(int first_seed, int seeds, index max_bytes) {
  for (int seed = first_seed; seed < first_seed + seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    random_trial<Space> trial(seed, max_bytes);
    for (int call = 0; call < 6 && !testing::Test::HasFailure(); ++call) trial.run_one_verb();
  }
}

TYPED_TEST(Random, SmallTables) { run_seeds<TypeParam>(0, 150, 400'000); }

TYPED_TEST(Random, MediumTables) { run_seeds<TypeParam>(1000, 60, 10'000'000); }

TYPED_TEST(Random, LargeTables) { run_seeds<TypeParam>(2000, 12, 120'000'000); }

TEST(RandomOnCpu, AnyNumberOfThreads) {
  const int before = omp_get_max_threads();
  for (const int threads : {1, 3, 16}) {
    omp_set_num_threads(threads);
    run_seeds<host>(3000 + 100 * threads, 8, 40'000'000);
  }
  omp_set_num_threads(before);
}

TEST(RandomOnCpu, InsideTheCallersParallelRegion) {
#pragma omp parallel num_threads(2)
  run_seeds<host>(4000 + 100 * omp_get_thread_num(), 4, 20'000'000);
}

#if KEEPIF_WITH_HIGHWAY
TEST(RandomOnCpu, EveryInstructionSet) {
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    SCOPED_TRACE(hwy::TargetName(left & -left));
    hwy::SetSupportedTargetsForTest(left & -left);
    run_seeds<host>(5000, 60, 200'000);
  }
  hwy::SetSupportedTargetsForTest(0);
}
#endif

}  // namespace
}  // namespace testing_keepif
