// What each step of a stress sequence must do, worked out with std:: algorithms on lists of rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "../support/trial.hpp"

namespace testing_keepif {

enum class action : std::uint8_t {
  compact,
  unordered,
  partition,      // the dropped rows leave the table
  partition_all,  // they stay in it, behind the kept ones
  update,
  extract,
  split,
  select_indices,
  take_back,  // append an outbox, and empty it
  give_birth,
  actions
};

enum class selector_kind : std::uint8_t { callable, by_row, comparison, mask, kinds };

inline constexpr int outbox_count = 3;

// Keys are random words. Those whose salted value is below the threshold drop.
struct verdict {
  std::uint32_t salt;
  std::uint32_t threshold;

  ON_BOTH bool operator()(std::uint32_t key) const { return key + salt >= threshold; }
  [[nodiscard]] ON_BOTH int label(std::uint32_t key) const {
    const int bin = static_cast<int>(key % (outbox_count + 1));
    return (*this)(key) ? keepif::stay : bin == outbox_count ? keepif::discard : bin;
  }
};

struct step {
  action what;
  selector_kind selector;
  verdict keeps;
  int outbox;
  index first_row;
  index births;
  bool with_map;
};

class reference {
 public:
  // Every row is a copy of one of the nursery's, aged by some updates.
  struct row {
    index origin;
    std::uint32_t key;
    std::uint16_t updates;
  };

  struct list {
    std::vector<row> live;
    index reach = 0;  // the most rows that it has held

    [[nodiscard]] index size() const { return static_cast<index>(live.size()); }
  };

  reference(const std::uint32_t* nursery_keys, index capacity)
      : keys_(nursery_keys), capacity_(capacity) {}

  // Returns the error that the step must give, in which case nothing has changed.
  keepif::errc apply(const step& s) {
    if (s.what == action::give_birth || s.what == action::take_back) return append(s);
    if (s.first_row > table.size()) return keepif::errc::bad_first_row;
    rows order = iota<index>(table.size());
    const auto stays = [&](index i) { return i < s.first_row || s.keeps(table.live[i].key); };
    const index kept = std::ranges::stable_partition(order, stays).begin() - order.begin();
    const rows dropped(order.begin() + kept, order.end());
    if ((s.what == action::extract || s.what == action::split) && !send(s, dropped)) {
      return keepif::errc::overflow;
    }
    if (s.what == action::update) {
      for (index i = s.first_row; i < table.size(); ++i) ++table.live[i].updates;
    }
    if (s.what == action::unordered) {
      order = decided(tabulate(table.size(), stays), table.size()).unordered();
    }
    if (s.what != action::partition && s.what != action::partition_all) order.resize(kept);
    if (s.with_map || s.what == action::select_indices) map = order;
    if (s.what == action::select_indices) return {};

    if (s.what != action::partition_all) order.resize(kept);
    std::vector<row> next(order.size());
    std::ranges::transform(order, next.begin(), [&](index i) { return table.live[i]; });
    table.live = std::move(next);
    return {};
  }

  list table;
  std::array<list, outbox_count> outboxes;
  rows map;  // the old rows that the latest step with a map wrote

 private:
  static void add(list& to, const std::vector<row>& more) {
    to.live.insert(to.live.end(), more.begin(), more.end());
    to.reach = std::max(to.reach, to.size());
  }

  keepif::errc append(const step& s) {
    std::vector<row> born;
    for (index i = 0; s.what == action::give_birth && i < s.births; ++i) {
      born.push_back({i, keys_[i], 0});
    }
    std::vector<row>& source = s.what == action::give_birth ? born : outboxes[s.outbox].live;
    if (table.size() + static_cast<index>(source.size()) > capacity_) return keepif::errc::overflow;
    add(table, source);
    source.clear();
    return {};
  }

  bool send(const step& s, const rows& dropped) {
    std::array<std::vector<row>, outbox_count> sent;
    for (const index i : dropped) {
      const int label = s.what == action::extract ? s.outbox : s.keeps.label(table.live[i].key);
      if (label != keepif::discard) sent[label].push_back(table.live[i]);
    }
    for (int b = 0; b < outbox_count; ++b) {
      if (outboxes[b].size() + static_cast<index>(sent[b].size()) > capacity_) return false;
    }
    for (int b = 0; b < outbox_count; ++b) add(outboxes[b], sent[b]);
    return true;
  }

  const std::uint32_t* keys_;
  index capacity_;
};

}  // namespace testing_keepif
