// A random table with its outboxes, on which random sequences of verbs run with no wait between.
#pragma once

#include <random>

#include "reference.hpp"

#if KEEPIF_WITH_CUDA
#include "../support/gpu.hpp"
#endif

namespace testing_keepif {

struct verdict_by_row {
  const std::uint32_t* key;
  verdict keeps;
  ON_BOTH bool operator()(index row) const { return keeps(key[row]); }
};

struct label_by_row {
  const std::uint32_t* key;
  verdict keeps;
  ON_BOTH int operator()(index row) const { return keeps.label(key[row]); }
};

struct ageing {
  verdict keeps;
  ON_BOTH bool operator()(std::uint16_t& age, std::uint32_t key) const {
    ++age;
    return keeps(key);
  }
};

// Writes each row's flag or label to an array outside the table, and keeps the row.
struct marking {
  verdict keeps;
  bool labels;
  ON_BOTH bool operator()(std::int8_t& mark, std::uint32_t key) const {
    mark = static_cast<std::int8_t>(labels ? keeps.label(key) : keeps(key));
    return true;
  }
};

template <class Space>
class world {
 public:
  world(std::uint64_t seed, index max_bytes)
      : random_(seed),
        nursery_(on_device<Space>, random_spec({4, 2}, max_bytes, random_), seed),
        capacity_(nursery_.spec().capacity),
        table_(on_device<Space>, nursery_.spec()),
        ws_(Space{}, table_.table(), keepif::for_partition),
        expected_(nursery_.expected<std::uint32_t>(0), capacity_) {
    for (int b = 0; b < outbox_count; ++b) outboxes_.emplace_back(on_device<Space>, table_.spec());
#if KEEPIF_WITH_CUDA
    if constexpr (on_device<Space>) stream_ = own_stream;
#endif
  }

  // Runs and checks one sequence: directly, or as a graph that is replayed from the counts that it
  // left. Returns the number of verbs that ran.
  int run_sequence() {
    std::vector<step> steps;
    reference ahead = expected_;
    for (index left = 1 + below(12); left > 0; --left) {
      const step next = draw_step(ahead);
      // A few steps that fail are left in, to try the latch.
      if (ahead.apply(next) == keepif::errc{} || below(8) == 0) steps.push_back(next);
    }
    const auto enqueue = [&] {
      for (const step& s : steps) call(s);
    };
    const auto calls = static_cast<int>(steps.size());
#if KEEPIF_WITH_CUDA
    if (on_device<Space> && below(2) == 0) {
      const gpu_graph graph(own_stream, enqueue);
      for (int replay = 0; replay < 3; ++replay) check(steps, [&] { graph.launch(); });
      return 3 * calls;
    }
#endif
    check(steps, enqueue);
    return calls;
  }

 private:
  index below(index limit) { return static_cast<index>(random_() % limit); }

  step draw_step(const reference& now) {
    const double shares[] = {0, 0.0003, 0.01, 0.01, 0.2, 0.5, 0.5, 0.7, 0.99, 1};
    const auto threshold = static_cast<std::uint32_t>(shares[below(std::size(shares))] * ~0U);
    const index size = now.table.size();
    const bool regrows = size < capacity_ / 4 && below(2) == 0;
    return {regrows ? action::give_birth
                    : static_cast<action>(below(static_cast<index>(action::actions))),
            static_cast<selector_kind>(below(static_cast<index>(selector_kind::kinds))),
            {static_cast<std::uint32_t>(random_()), threshold},
            static_cast<int>(below(outbox_count)),
            below(6) == 0 ? below(size + 1) : 0,
            below(2) == 0 ? capacity_ - size : below(capacity_ + 1),
            below(5) == 0};
  }

  void call(const step& s) {
    const keepif::table& t = table_.table();
    const keepif::table& outbox = outboxes_[s.outbox].table();
    const auto* key = table_.column<const std::uint32_t>(0);
    keepif::options options = keepif::options().first_row(s.first_row);
    if (s.with_map && s.what != action::select_indices) options.new_to_old(map_);
    const auto mark = [&](bool labels) {
      keepif::update_and_compact(ws_, t, std::tuple{keepif::external(marks_), key},
                                 marking{s.keeps, labels}, stream_);
      return marks_.data();
    };

    if (s.what == action::give_birth) {
      keepif::set_size(ws_, nursery_.table(), s.births, stream_);
      keepif::append(ws_, t, nursery_.table(), stream_);
    } else if (s.what == action::take_back) {
      keepif::append(ws_, t, outbox, stream_);
      keepif::set_size(ws_, outbox, 0, stream_);
    } else if (s.what == action::update) {
      keepif::update_and_compact(ws_, t, std::tuple{table_.column<std::uint16_t>(1), key},
                                 ageing{s.keeps}, options, stream_);
    } else if (s.what == action::split) {
      const auto all = {outboxes_[0].table(), outboxes_[1].table(), outboxes_[2].table()};
      if (s.selector < selector_kind::comparison) {
        keepif::split(ws_, t, label_by_row{key, s.keeps}, all, options, stream_);
      } else {
        keepif::split(ws_, t, mark(true), all, options, stream_);
      }
    } else if (s.selector == selector_kind::callable) {
      filter(s, keepif::keep_if(key, s.keeps), options);
    } else if (s.selector == selector_kind::by_row) {
      filter(s, keepif::keep_rows(verdict_by_row{key, s.keeps}), options);
    } else if (s.selector == selector_kind::mask) {
      filter(s, keepif::keep_where(mark(false)), options);
    } else {
      // The keys that drop are a range, which may wrap around.
      const std::uint32_t start = -s.keeps.salt;
      const std::uint32_t end = start + s.keeps.threshold;
      filter(s,
             start <= end ? keepif::drop_if(key, keepif::between(start, end))
                          : keepif::keep_if(key, keepif::between(end, start)),
             options);
    }
  }

  template <class Selector>
  void filter(const step& s, const Selector& selector, keepif::options options) {
    const keepif::table& t = table_.table();
    if (s.what == action::compact) {
      keepif::compact(ws_, t, selector, options, stream_);
    } else if (s.what == action::unordered) {
      keepif::compact_unordered(ws_, t, selector, options, stream_);
    } else if (s.what == action::extract) {
      keepif::extract(ws_, t, selector, outboxes_[s.outbox].table(), options, stream_);
    } else if (s.what == action::select_indices) {
      keepif::select_indices(ws_, t, selector, map_, spare_count_, options, stream_);
    } else {
      if (s.what == action::partition_all) options.new_count(spare_count_);
      keepif::partition(ws_, t, selector, nullptr, options, stream_);
    }
  }

  template <class Run>
  void check(const std::vector<step>& steps, Run run) {
    keepif::errc wanted{};
    for (const step& s : steps) {
      if (wanted == keepif::errc{}) wanted = expected_.apply(s);
    }
    keepif::errc found{};
    try {
      run();
      keepif::check(ws_, stream_);
    } catch (const keepif::error& thrown) {
      found = thrown.code();
      EXPECT_EQ(found, wanted) << thrown.what();
    }
    EXPECT_EQ(found, wanted);
    EXPECT_TRUE(map_.read(expected_.map.size()) == expected_.map) << "the map";
    EXPECT_TRUE(holds(table_, expected_.table));
    for (int b = 0; b < outbox_count; ++b) {
      EXPECT_TRUE(holds(outboxes_[b], expected_.outboxes[b])) << "outbox " << b;
    }
  }

  testing::AssertionResult holds(model_table& t, reference::list& wanted) {
    const auto origins =
        tabulate<index>(wanted.size(), [&](index i) { return wanted.live[i].origin; });
    t.expect_only(nursery_, origins, std::exchange(wanted.reach, wanted.size()));
    auto* age = t.expected<std::uint16_t>(1);
    for (const reference::row& row : wanted.live) *age++ += row.updates;
    return t.matches();
  }

  std::mt19937_64 random_;
  model_table nursery_;  // it never changes
  index capacity_;
  model_table table_;
  std::vector<model_table> outboxes_;
  keepif::workspace<Space> ws_;
  Space::stream_type stream_{};
  array<Space, std::int8_t> marks_{std::vector<std::int8_t>(capacity_)};
  array<Space, index> map_{rows(capacity_)};
  array<Space, index> spare_count_ = scalar<Space>(0);
  reference expected_;
};

}  // namespace testing_keepif
