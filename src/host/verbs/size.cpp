#include "host/backend.hpp"

namespace keepif::detail::cpu {

void host_backend::set_size(const extent& table, std::int64_t rows, native_stream /*stream*/) {
  table.count.store(rows);
}

void host_backend::size_async(const extent& table, const integers& to, native_stream /*stream*/) {
  to.store(table.count.load());
}

report host_backend::wait(const extent& table, native_stream /*stream*/) {
  return report::take(errors_, table);
}

}  // namespace keepif::detail::cpu
