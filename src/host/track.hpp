// The rows that move, in the order in which one side of them slides within its column: kept rows
// forwards from the first dropped one, or dropped rows backwards from the end. A position counts
// the rows passed, so that both directions look the same.
#pragma once

#include <algorithm>
#include <cstdint>

#include "plan.hpp"

namespace keepif::detail::cpu {

struct track {
  const plan& p;
  bool backwards = false;
  std::int64_t gap = 0;  // free rows before a plan that slides forwards, as if they had left

  [[nodiscard]] std::int64_t length() const { return p.rows - p.first_dropped; }
  [[nodiscard]] side sliding() const { return backwards ? p.drops() : p.keeps(); }
  [[nodiscard]] side leaving() const { return backwards ? p.keeps() : p.drops(); }

  // The rows between two positions.
  [[nodiscard]] row_range rows(std::int64_t from, std::int64_t to) const {
    if (backwards) return {p.rows - to, p.rows - from};
    return {p.first_dropped + from, p.first_dropped + to};
  }

  // The moving rows of one side before `row`.
  [[nodiscard]] std::int64_t rank(side of, std::int64_t row) const {
    return p.before(of, row) - unmoved(of);
  }

  // The position that a row slides to.
  [[nodiscard]] std::int64_t target(std::int64_t position) const {
    const row_range passed = rows(0, position);
    return p.before(sliding(), passed.end) - p.before(sliding(), passed.begin) - gap;
  }

  // The furthest position with at most `count` rows of one side behind it.
  [[nodiscard]] std::int64_t reach(side of, std::int64_t count) const {
    count += of.flip == 0 ? gap : -gap;
    if (count < 0) return 0;
    const std::int64_t all = rank(of, p.rows);
    if (count >= all) return length();
    if (backwards) return p.rows - 1 - p.find(of, unmoved(of) + all - 1 - count);
    return p.find(of, unmoved(of) + count) - p.first_dropped;
  }

 private:
  [[nodiscard]] std::int64_t unmoved(side of) const { return of.flip == 0 ? p.first_dropped : 0; }
};

}  // namespace keepif::detail::cpu
