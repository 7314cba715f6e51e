// Unordered compaction: the j-th hole below the new count gets the j-th kept row at or above it.
#include "host/backend.hpp"
#include "host/row_copy.hpp"

namespace keepif::detail::cpu {

void host_backend::compact_unordered(const job& j, const selection& selector) {
  const table_view& t = j.table;
  const plan p = make_plan(j, selector, parts_.plan);
  constexpr std::int64_t cache_line = 64;
  const std::int64_t settled = p.before(p.keeps(), p.kept);
  const std::int64_t moves = p.kept - settled;
  const std::int64_t touched =
      t.row_bytes + cache_line * static_cast<std::int64_t>(t.planes.size());
  for_each_range(threads_for(moves * touched), moves, [&](std::int64_t first, std::int64_t last) {
    cursor holes(p.drops(), p.find(p.drops(), first));
    cursor fillers(p.keeps(), p.find(p.keeps(), settled + first));
    for_each_chunk(first, last, [&](std::int64_t /*chunk*/, int rows) {
      std::int64_t to[tuning::chunk_rows];
      std::int64_t from[tuning::chunk_rows];
      for (int i = 0; i < rows; ++i) to[i] = p.begin + holes.next();
      for (int i = 0; i < rows; ++i) from[i] = p.begin + fillers.next();
      for (const plane column : t.planes) {
        with_row_copy(column.bytes, [&, column, rows](auto copy) {
          for (int i = 0; i < rows; ++i) {
            copy(column.data + to[i] * column.bytes, column.data + from[i] * column.bytes);
          }
        });
      }
    });
  });
  finish(j, p, arrangement::unordered);
}

}  // namespace keepif::detail::cpu
