#include "cuda/backend.hpp"

namespace keepif::detail::gpu {

void device_backend::select_indices(const job& j, const selection& selector) {
  const profiler_scope scope("keepif::select_indices");
  if (try_sweep(j, selector, false)) return;
  plan(j, selector);
  write_maps(j, arrangement::stable);
}

}  // namespace keepif::detail::gpu
