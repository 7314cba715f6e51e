// Runs any filtering verb on a model table, with any keep flags, and checks all that it wrote.
#pragma once

#include "backends.hpp"
#include "model.hpp"

namespace testing_keepif {

enum class verb : std::uint8_t { compact, unordered, partition, extract, select_indices };
inline constexpr verb all_verbs[] = {verb::compact, verb::unordered, verb::partition, verb::extract,
                                     verb::select_indices};

struct trial_options {
  index first_row = 0;
  bool first_row_by_address = false;
  bool old_to_new = false;
  bool new_to_old = false;
  bool separate_count = false;
};

// The options of one call, and the memory behind them.
template <class Space>
class option_set {
 public:
  option_set(model_table& t, const trial_options& wanted)
      : table_(t),
        wanted_(wanted),
        old_count_(t.count()),
        old_to_new_(std::vector<int>(wanted.old_to_new ? t.spec().capacity : 0, untouched)),
        new_to_old_(rows(wanted.new_to_old ? t.spec().capacity : 0, untouched)) {
    if (wanted.first_row_by_address) {
      options.first_row(first_row_);
    } else {
      options.first_row(wanted.first_row);
    }
    if (wanted.old_to_new) options.old_to_new(old_to_new_);
    if (wanted.new_to_old) options.new_to_old(new_to_old_);
    if (wanted.separate_count) options.new_count(new_count_);
  }

  // Checks the maps, the counts and the table.
  void expect(const rows& order, index new_count) {
    expect_maps(order);
    EXPECT_EQ(new_count_.front(), wanted_.separate_count ? new_count : untouched);
    table_.expect_rows(order, wanted_.separate_count ? old_count_ : new_count);
    EXPECT_TRUE(table_.matches());
  }

  void expect_maps(const rows& order) {
    if (wanted_.old_to_new) {
      std::vector<int> map(old_count_, -1);
      map.resize(old_to_new_.size(), untouched);
      for (std::size_t j = 0; j < order.size(); ++j) map[order[j]] = static_cast<int>(j);
      EXPECT_TRUE(old_to_new_.read() == map) << "old_to_new";
    }
    if (wanted_.new_to_old) {
      rows map = order;
      map.resize(new_to_old_.size(), untouched);
      EXPECT_TRUE(new_to_old_.read() == map) << "new_to_old";
    }
  }

  keepif::options options;
  static constexpr int untouched = -7;

 private:
  model_table& table_;
  trial_options wanted_;
  index old_count_;
  array<Space, int> old_to_new_;
  array<Space, index> new_to_old_;
  array<Space, int> new_count_ = scalar<Space, int>(untouched);
  array<Space, unsigned> first_row_ =
      scalar<Space, unsigned>(static_cast<unsigned>(wanted_.first_row));
};

// An outbox for `t` that holds a few rows, is aligned differently, and has room for `room` more.
inline model_table outbox_for(bool gpu, const model_table& t, index room, int seed = 2) {
  table_spec spec = t.spec();
  spec.count = seed * 5 % 7;
  spec.capacity = spec.count + room;
  spec.count_bytes = seed % 2 == 0 ? 4 : 8;
  for (column_spec& c : spec.columns) c.offset = c.offset == 0 ? 0 : c.bytes * seed % 64;
  return {gpu, spec, static_cast<std::uint64_t>(seed)};
}

// `selector` must keep the rows that `keep` marks.
template <class Space, class Selector>
void try_verb(verb which, keepif::workspace<Space>& ws, model_table& model,
              const Selector& selector, std::vector<std::uint8_t> keep, trial_options wanted = {}) {
  SCOPED_TRACE(testing::Message() << "verb " << static_cast<int>(which) << ", " << model.count()
                                  << " of " << model.spec().capacity << " rows");
  std::fill_n(keep.begin(), wanted.first_row, 1);
  const decided sides(keep, model.count());
  const auto dropped = static_cast<index>(sides.dropped.size());
  if (which == verb::select_indices) wanted.new_to_old = wanted.separate_count = false;
  option_set<Space> set(model, wanted);
  const keepif::table& t = model.table();

  if (which == verb::compact) {
    keepif::compact(ws, t, selector, set.options);
    set.expect(sides.kept, sides.new_count());
  } else if (which == verb::unordered) {
    keepif::compact_unordered(ws, t, selector, set.options);
    set.expect(sides.unordered(), sides.new_count());
  } else if (which == verb::partition) {
    const auto dropped_out = scalar<Space>(-1);
    keepif::partition(ws, t, selector, dropped_out, set.options);
    EXPECT_EQ(dropped_out.front(), dropped);
    set.expect(sides.partitioned(), sides.new_count());
  } else if (which == verb::extract) {
    model_table outbox = outbox_for(on_device<Space>, model, dropped);
    keepif::extract(ws, t, selector, outbox.table(), set.options);
    outbox.expect_appended(model, sides.dropped);
    EXPECT_TRUE(outbox.matches()) << "outbox";
    set.expect(sides.kept, sides.new_count());
  } else {
    rows expected(t.capacity(), set.untouched);
    const array<Space, index> indices(expected);
    const auto count = scalar<Space>(-1);
    keepif::select_indices(ws, t, selector, indices, count, set.options);
    std::ranges::copy(sides.kept, expected.begin());
    EXPECT_EQ(count.front(), sides.new_count());
    EXPECT_TRUE(indices.read() == expected);
    set.expect_maps(sides.kept);
    EXPECT_TRUE(model.matches());
  }
  finish(ws);
}

// `labels` must give the values in `expected`. Each outbox has exactly the room that it needs.
template <class Space, class Labels>
void try_split(keepif::workspace<Space>& ws, model_table& model, const Labels& labels,
               const std::vector<int>& expected, int outbox_count,
               const trial_options& wanted = {}) {
  SCOPED_TRACE(testing::Message() << "split to " << outbox_count << ", " << model.count() << " of "
                                  << model.spec().capacity << " rows");
  rows staying;
  std::vector<rows> sent(outbox_count);
  for (index i = 0; i < model.count(); ++i) {
    if (i < wanted.first_row || expected[i] == keepif::stay) {
      staying.push_back(i);
    } else if (expected[i] != keepif::discard) {
      sent[expected[i]].push_back(i);
    }
  }
  std::vector<model_table> outboxes;
  std::vector<keepif::table> tables;
  for (int b = 0; b < outbox_count; ++b) {
    outboxes.push_back(
        outbox_for(on_device<Space>, model, static_cast<index>(sent[b].size()), b + 2));
    tables.push_back(outboxes[b].table());
  }
  option_set<Space> set(model, wanted);
  keepif::split(ws, model.table(), labels, tables, set.options);
  finish(ws);
  for (int b = 0; b < outbox_count; ++b) {
    outboxes[b].expect_appended(model, sent[b]);
    EXPECT_TRUE(outboxes[b].matches()) << "outbox " << b;
  }
  set.expect(staying, static_cast<index>(staying.size()));
}

// Runs every filtering verb, and split, on a fresh table of this shape, selecting by a mask.
template <class Space>
void try_every_verb(const table_spec& spec, const std::vector<std::uint8_t>& keep) {
  model_table model(on_device<Space>, spec);
  keepif::workspace ws(Space{}, model.table(), keepif::for_partition);
  const array<Space, std::uint8_t> mask(keep);
  for (const verb which : all_verbs) {
    model = model_table(on_device<Space>, spec);
    try_verb(which, ws, model, keepif::keep_where(mask), keep);
  }
  const auto labels =
      tabulate<int>(spec.capacity, [&](index i) { return keep[i] != 0 ? keepif::stay : i % 3; });
  model = model_table(on_device<Space>, spec);
  try_split(ws, model, array<Space, int>(labels), labels, 3);
}

}  // namespace testing_keepif
