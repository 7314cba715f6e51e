// The stable verbs, as slides.
#include "move.hpp"

#include <cstring>

#include "threads.hpp"

namespace keepif::detail::cpu {

void copy_bytes(char* to, const char* from, std::int64_t bytes) {
  for_each_range(threads_for(bytes), bytes, [&](std::int64_t first, std::int64_t last) {
    std::memcpy(to + first, from + first, last - first);
  });
}

void compact_rows(const table_data& t, const plan& p, const buffer_area& buffers) {
  if (p.kept == p.first_dropped) return;
  slide(t.planes.data(), t.planes.data() + t.planes.size(), {p}, {}, buffers);
}

void extract_rows(const table_data& t, const plan& p, const table_data& outbox, std::int64_t at,
                  const buffer_area& buffers) {
  if (p.dropped() == 0) return;
  slide(t.planes.data(), t.planes.data() + t.planes.size(), {p}, {outbox.planes.data(), at},
        buffers);
}

// The larger side slides. The smaller is spilled and copied back, as many columns at a time as fit.
void partition_rows(const table_data& t, const plan& p, const buffer_area& spill,
                    const buffer_area& buffers) {
  if (p.kept == p.first_dropped || p.dropped() == 0) return;
  const track path{p, p.dropped() > p.kept - p.first_dropped};
  const std::int64_t spilled = path.rank(path.leaving(), p.rows);
  const std::int64_t to = p.begin + (path.backwards ? p.first_dropped : p.kept);
  const plane* end = t.planes.data() + t.planes.size();
  for (const plane* first = t.planes.data(); first != end;) {
    const std::int64_t pitch = spilled * first->bytes;  // no later column is wider
    const plane* last = first + std::min<std::int64_t>(spill.bytes / pitch, end - first);
    slide(first, last, path, {nullptr, 0, spill.data, pitch}, buffers);
    for (const char* from = spill.data; first != last; ++first, from += pitch) {
      copy_bytes(first->data + to * first->bytes, from, spilled * first->bytes);
    }
  }
}

}  // namespace keepif::detail::cpu
