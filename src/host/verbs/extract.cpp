#include "core/fail.hpp"
#include "host/backend.hpp"

namespace keepif::detail::cpu {

void host_backend::extract(const job& j, const selection& selector, const table_view& outbox) {
  const plan p = make_plan(j, selector, parts_.plan);
  const std::int64_t at = outbox.size.count.load();
  raise_if(outbox.size.check(at, 0, p.dropped()));
  if (p.dropped() > 0) slide(j.table.planes, {p}, {outbox.planes.data(), at}, parts_.buffers);
  outbox.size.count.store(at + p.dropped());
  finish(j, p);
}

}  // namespace keepif::detail::cpu
