#include "maps.hpp"

#include "threads.hpp"

namespace keepif::detail::cpu {

void write_maps(const job& j, const plan& p, arrangement order) {
  if (!j.maps.any()) return;
  const index_maps maps = j.maps;
  for (std::int64_t row = 0; row < p.begin; ++row) maps.record(row, row);

  const int threads = threads_for(p.rows * static_cast<std::int64_t>(sizeof(std::int64_t)));
  for_each_range(threads, p.rows, [&, maps](std::int64_t first, std::int64_t last) {
    const std::int64_t kept_before = p.keeps().count(0, first);
    if (order == arrangement::unordered) {
      p.keeps().for_each(first, std::min(last, p.kept),
                         [&](std::int64_t row) { maps.record(p.begin + row, p.begin + row); });
      cursor holes(p.drops(), p.drops().find(0, p.kept, p.keeps().count(p.kept, first)));
      p.keeps().for_each(std::max(first, p.kept), last, [&](std::int64_t row) {
        maps.record(p.begin + row, p.begin + holes.next());
      });
    } else {
      std::int64_t to = p.begin + kept_before;
      p.keeps().for_each(first, last, [&](std::int64_t row) { maps.record(p.begin + row, to++); });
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
