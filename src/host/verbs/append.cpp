#include "core/fail.hpp"
#include "host/backend.hpp"

namespace keepif::detail::cpu {

void host_backend::append(const table_view& to, const table_view& from, native_stream /*stream*/) {
  const std::int64_t rows = from.size.count.load();
  const std::int64_t at = to.size.count.load();
  raise_if(from.size.check(rows, table_id::source));
  raise_if(to.size.check(at, table_id::main, rows));
  for (std::size_t i = 0; i < to.planes.size(); ++i) {
    const plane& column = to.planes[i];
    copy_bytes(column.data + at * column.bytes, from.planes[i].data, rows * column.bytes);
  }
  to.size.count.store(at + rows);
}

}  // namespace keepif::detail::cpu
