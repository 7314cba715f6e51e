// Stable compaction: a part at a time if it can be, and otherwise by a plan.
#include "core/paths.hpp"
#include "host/backend.hpp"
#include "host/pack.hpp"
#include "host/simd/simd.hpp"

namespace keepif::detail::cpu {

namespace {

// Moves the selector's columns a part at a time, as it tests them, so that they come from memory
// only once. If an update throws, the rows of its part and all later ones stay in the table.
class part_compactor {
 public:
  part_compactor(const job& j, const selection& selector, const layout& parts, int threads)
      : job_(j),
        selector_(selector),
        memory_(parts.plan),
        buffers_(parts.buffers),
        all_(checked_rows(j)),
        shared_(threads > 1) {}

  void run() {
    std::int64_t bytes = 0;
    for (const input& in : selector_.inputs) bytes += in.bytes;
    const bool compares = selector_.comparison != nullptr;
    const std::int64_t most = shared_ ? tuning::shared_part_bytes : tuning::max_part_bytes;
    std::int64_t part_bytes = compares ? tuning::min_part_bytes : most;
    try {
      for (; first_ < all_.end; part_bytes = std::min(2 * part_bytes, most)) {
        const std::int64_t part_rows = (part_bytes / bytes / 64 + 1) * 64;
        row_range part{first_, std::min(first_ + part_rows, all_.end)};
        test_rows(job_, part, selector_, rest().mask);
        if (part.end == all_.end) all_.end = (part = keep_added_rows(job_, part, rest().mask)).end;
        take(part, rest());
        if (compares && kept_ < first_) sift();
      }
    } catch (...) {
      keep_rows(rest().mask, 0, all_.end - first_);
      all_.end = keep_added_rows(job_, {first_, all_.end}, rest().mask).end;
      take({first_, all_.end}, rest());
      finish();
      throw;
    }
    finish();
  }

 private:
  [[nodiscard]] plan_memory rest() const {
    return {memory_.mask + (first_ - all_.begin) / 64, memory_.sums};
  }

  // Calls body(column_group), from row `first_`, on the groups of columns that hold an input, which
  // is put first, or on the other groups.
  template <class Body>
  void for_groups(bool with_input, Body body) const {
    const auto is_input = [&](const plane& column) {
      return std::ranges::contains(selector_.inputs, column.data, &input::data);
    };
    for_each_group(job_.table.planes, first_, [&](const plane* first, column_group group) {
      const auto found = std::ranges::find_if(first, first + group.count, is_input) - first;
      if (found < group.count) std::swap(group.data[found], group.data[0]);
      if ((found < group.count) == with_input) body(group);
    });
  }

  // Compacts the next rows by their mask: in some of the groups, or with several threads in all.
  void take(row_range rows, const plan_memory& memory, bool with_input = true) {
    const std::int64_t gap = first_ - kept_;
    const plan p(rows, memory, gap > 0);
    if (const std::int64_t from = p.first_dropped; from < p.kept && shared_) {
      slide(job_.table.planes, {p, false, gap}, {}, buffers_);
    } else if (from < p.kept) {
      for_groups(with_input, [&](const column_group& group) {
        pack(group, p.keeps(), {from, p.rows}, group.row(from - gap), ending::loose);
      });
    }
    first_ += p.rows;
    kept_ += p.kept;
  }

  // Takes all the whole words that are left.
  void sift() {
    std::int64_t rows = 0;
    for_groups(true, [&](const column_group& group) {
      char* to = group.row(kept_ - first_);
      const std::int64_t words =
          simd::sift({group, 0, (all_.end - first_) / 64}, *selector_.comparison, rest().mask, to);
      kept_ = first_ + (to - group.row(0)) / group.bytes;
      rows = 64 * words;
    });
    first_ += rows;
  }

  // The other columns go last, each in one piece. A store then finds its line in the cache, where
  // the load of the same column left it.
  void finish() {
    job_.new_count.store(kept_);
    if (shared_ || kept_ == all_.end || job_.table.planes.size() == 1) return;
    first_ = kept_ = all_.begin;
    take(all_, memory_, false);
  }

  const job& job_;
  const selection& selector_;
  const plan_memory& memory_;
  const buffer_area& buffers_;
  row_range all_;
  bool shared_;                      // between threads
  std::int64_t first_ = all_.begin;  // of the rows that are yet to be tested
  std::int64_t kept_ = all_.begin;
};

// A predicate that throws must find every row where it was, so only comparisons and updates
// qualify.
bool can_compact_in_parts(const job& j, const selection& selector, int threads) {
  bool updates = false;
  bool moves_an_input = false;
  for (const input& in : selector.inputs) {
    if (straddles_column(j.table, in)) return false;
    updates = updates || in.written;
    moves_an_input = moves_an_input || is_column(j.table, in);
  }
  // Threads meet after every part, which costs more than reading a key twice.
  return !j.maps.any() && moves_an_input &&
         ((selector.comparison != nullptr && threads == 1) || updates);
}

}  // namespace

void host_backend::slide_kept(const table_view& t, const plan& p) const {
  if (p.kept != p.first_dropped) slide(t.planes, {p}, {}, parts_.buffers);
}

void host_backend::compact(const job& j, const selection& selector) {
  const row_range rows = checked_rows(j);
  const int threads = threads_for((rows.end - rows.begin) * j.table.row_bytes);
  if (can_compact_in_parts(j, selector, threads)) {
    note(path::in_parts);
    return part_compactor(j, selector, parts_, threads).run();
  }
  const plan p = make_plan(j, selector, parts_.plan);
  slide_kept(j.table, p);
  finish(j, p);
}

}  // namespace keepif::detail::cpu
