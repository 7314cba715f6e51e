#include "in_parts.hpp"

#include "../validate.hpp"
#include "move.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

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

void compact_in_parts(const job& j, const selection& selector, std::uint64_t* mask) {
  const row_range all = checked_rows(j);
  std::int64_t bytes = 0;
  for (int i = 0; i < selector.input_count; ++i) bytes += selector.inputs[i].bytes;
  const std::int64_t part_rows = (tuning::part_bytes / bytes / 64 + 1) * 64;

  std::int64_t first = all.begin;
  std::int64_t kept = first;
  const auto slide = [&](plan p) {
    p.gap = first - kept;
    if (p.gap > 0) p.first_dropped = 0;
    compact_rows(j.table, p);
    first += p.rows;
    kept += p.kept;
  };
  try {
    while (first < all.end) {
      slide(make_plan(j, {first, std::min(first + part_rows, all.end)}, selector, mask));
    }
  } catch (...) {
    std::fill_n(mask, (all.end - first + 63) / 64, ~std::uint64_t{0});
    slide(plan({first, all.end}, mask));
    j.new_count.store(kept);
    throw;
  }
  j.new_count.store(kept);
}

}  // namespace keepif::detail::cpu
