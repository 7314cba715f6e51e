// Writes the index maps of a plan.
#include <algorithm>

#include "backend.hpp"

namespace keepif::detail::cpu {

namespace {

// Writes the indices of the kept rows in [first, last).
template <class Index>
void list_kept(const plan& p, std::int64_t first, std::int64_t last, Index* out) {
  for_each_chunk(first, last, [&](std::int64_t chunk, int rows) {
    row_list kept;
    out = std::transform(
        kept.begin(), kept.begin() + side{p.mask, 0}.list(chunk, chunk + rows, kept), out,
        [base = static_cast<Index>(p.begin + chunk)](Index offset) { return base + offset; });
  });
}

}  // namespace

void host_backend::finish(const job& j, const plan& p, arrangement order) {
  j.new_count.store(p.new_count());
  if (!j.maps.any()) return;
  const index_maps maps = j.maps;
  for (std::int64_t row = 0; row < p.begin; ++row) maps.record(row, row);

  const int threads = threads_for(p.rows * static_cast<std::int64_t>(sizeof(std::int64_t)));
  for_each_range(threads, p.rows, [&, maps](std::int64_t first, std::int64_t last) {
    const std::int64_t kept_before = p.before(p.keeps(), first);
    if (order == arrangement::unordered) {
      p.keeps().for_each(first, std::min(last, p.kept),
                         [&](std::int64_t row) { maps.record(p.begin + row, p.begin + row); });
      const std::int64_t filled =
          std::max<std::int64_t>(kept_before - p.before(p.keeps(), p.kept), 0);
      cursor holes(p.drops(), p.find(p.drops(), filled));
      p.keeps().for_each(std::max(first, p.kept), last, [&](std::int64_t row) {
        maps.record(p.begin + row, p.begin + holes.next());
      });
    } else if (maps.old_to_new.given()) {
      std::int64_t to = p.begin + kept_before;
      p.keeps().for_each(first, last, [&](std::int64_t row) { maps.record(p.begin + row, to++); });
    } else if (void* out = maps.new_to_old.data; maps.new_to_old.bytes == 4) {
      list_kept(p, first, last, static_cast<std::uint32_t*>(out) + p.begin + kept_before);
    } else {
      list_kept(p, first, last, static_cast<std::uint64_t*>(out) + p.begin + kept_before);
    }

    if (order == arrangement::partitioned) {
      std::int64_t to = p.new_count() + first - kept_before;
      p.drops().for_each(first, last, [&](std::int64_t row) { maps.record(p.begin + row, to++); });
    } else if (maps.old_to_new.given()) {
      p.drops().for_each(first, last, [&](std::int64_t row) { maps.record(p.begin + row, -1); });
    }
  });
}

}  // namespace keepif::detail::cpu
