#include "host/backend.hpp"

namespace keepif::detail::cpu {

void host_backend::select_indices(const job& j, const selection& selector) {
  finish(j, make_plan(j, selector, parts_.plan));
}

}  // namespace keepif::detail::cpu
