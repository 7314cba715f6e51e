#include "in_parts.hpp"

#include "../validate.hpp"
#include "pack.hpp"
#include "simd.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

namespace {

class part_compactor {
 public:
  part_compactor(const job& j, const selection& selector, const plan_memory& memory)
      : job_(j), selector_(selector), memory_(memory), all_(checked_rows(j)) {}

  void run() {
    std::int64_t bytes = 0;
    for (int i = 0; i < selector_.input_count; ++i) bytes += selector_.inputs[i].bytes;
    const bool compares = selector_.range != nullptr;
    const std::int64_t part_rows =
        ((compares ? tuning::key_part_bytes : tuning::update_part_bytes) / bytes / 64 + 1) * 64;
    try {
      while (first_ < all_.end) {
        take(make_plan(job_, {first_, std::min(first_ + part_rows, all_.end)}, selector_, rest()));
        if (compares && kept_ < first_) sift();
      }
    } catch (...) {
      std::fill_n(rest().mask, (all_.end - first_ + 63) / 64, ~std::uint64_t{0});
      take(plan({first_, all_.end}, rest()));
      finish();
      throw;
    }
    finish();
  }

 private:
  [[nodiscard]] plan_memory rest() const {
    return {memory_.mask + (first_ - all_.begin) / 64, memory_.sums};
  }

  // Calls body(group) on the groups of columns that hold an input, which is put first, or on the
  // others.
  template <class Body>
  void for_groups(bool with_input, Body body) const {
    const std::vector<plane>& planes = job_.table.planes;
    for_each_group(planes.data(), planes.data() + planes.size(), [&](simd::group columns) {
      char** end = columns.data + columns.count;
      char** found = std::find_first_of(
          columns.data, end, selector_.inputs, selector_.inputs + selector_.input_count,
          [](const char* data, const input& in) { return in.data == data; });
      if (found != end) std::swap(*found, columns.data[0]);
      if ((found != end) == with_input) body(columns);
    });
  }

  void compact(const plan& p, bool with_input) const {
    if (p.kept == p.first_dropped) return;
    for_groups(with_input, [&](const simd::group& columns) { compact_columns(p, columns); });
  }

  void take(plan p) {
    p.gap = first_ - kept_;
    if (p.gap > 0) p.first_dropped = 0;
    compact(p, true);
    first_ += p.rows;
    kept_ += p.kept;
  }

  // Takes all the whole words that are left.
  void sift() {
    for_groups(true, [&](const simd::group& columns) {
      char* to = columns.data[0] + kept_ * columns.bytes;
      first_ += 64 * simd::sift({columns, first_, (all_.end - first_) / 64}, *selector_.range,
                                rest().mask, to);
      kept_ = (to - columns.data[0]) / columns.bytes;
    });
  }

  // The other columns go last, each in one piece. A store then finds its line in the cache, where
  // the load of the same column left it.
  void finish() const {
    job_.new_count.store(kept_);
    if (kept_ < all_.end && job_.table.planes.size() > 1) compact(plan(all_, memory_), false);
  }

  const job& job_;
  const selection& selector_;
  const plan_memory& memory_;
  row_range all_;
  std::int64_t first_ = all_.begin;  // of the rows that are yet to be tested
  std::int64_t kept_ = all_.begin;
};

}  // namespace

// A predicate that throws must find every row where it was, so only comparisons and updates
// qualify.
bool can_compact_in_parts(const job& j, const selection& selector) {
  // Threads would lose more by meeting after every part.
  const row_range rows = checked_rows(j);
  if (threads_for((rows.end - rows.begin) * j.table.row_bytes) > 1) return false;
  bool updates = false;
  bool moves_an_input = false;
  for (const input* in = selector.inputs; in != selector.inputs + selector.input_count; ++in) {
    if (straddles_column(j.table, *in)) return false;
    updates = updates || in->written;
    moves_an_input = moves_an_input || is_column(j.table, *in);
  }
  return !j.maps.any() && moves_an_input && (selector.range != nullptr || updates);
}

void compact_in_parts(const job& j, const selection& selector, const plan_memory& memory) {
  part_compactor(j, selector, memory).run();
}

}  // namespace keepif::detail::cpu
