// The larger side slides. The smaller is spilled and copied back, as many columns at a time as fit.
#include "core/paths.hpp"
#include "host/backend.hpp"

namespace keepif::detail::cpu {

void host_backend::partition(const job& j, const selection& selector, const integers& dropped) {
  const plan p = make_plan(j, selector, parts_.plan);
  if (p.kept != p.first_dropped && p.dropped() != 0) {
    const track way{p, p.dropped() > p.kept - p.first_dropped};
    note(path::spill);
    if (way.backwards) note(path::backwards);
    const std::int64_t spilled = way.rank(way.leaving(), p.rows);
    const std::int64_t to = p.begin + (way.backwards ? p.first_dropped : p.kept);
    for (std::span<const plane> left = j.table.planes; !left.empty();) {
      const std::int64_t pitch = spilled * left.front().bytes;  // no later column is wider
      const auto round = left.first(std::min(parts_.spill.bytes / pitch, std::ssize(left)));
      slide(round, way, {nullptr, 0, parts_.spill.data, pitch}, parts_.buffers);
      for (const char* from = parts_.spill.data; const plane& column : round) {
        copy_bytes(column.data + to * column.bytes, from, spilled * column.bytes);
        from += pitch;
      }
      left = left.subspan(round.size());
    }
  }
  if (dropped.given()) dropped.store(p.dropped());
  finish(j, p, arrangement::partitioned);
}

}  // namespace keepif::detail::cpu
