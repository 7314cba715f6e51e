// Labels and counts the rows for `mpi::migrate`.
#pragma once

#include <keepif/detail/cuda/launch.hpp>
#include <keepif/detail/cuda/protocol.cuh>
#include <keepif/detail/destinations.hpp>

namespace keepif::detail {

namespace gpu {

template <class Callable>
static __global__ void __launch_bounds__(threads)
    address_kernel(const addressing pass, const Callable destination) {
  await_earlier_kernels();
  const std::int64_t rows = pass.table.count.load();
  if (pass.table.check(rows, table_id::main)) return;  // `size` reports it
  for (std::int64_t row = std::int64_t{blockIdx.x} * threads + threadIdx.x; row < rows;
       row += std::int64_t{gridDim.x} * threads) {
    const int to = as_destination(destination(row));
    const std::int16_t label = pass.labels[row] = pass.label(to);
    if (label == stay) continue;
    const unsigned alike = __match_any_sync(__activemask(), label);
    if (lanes_before(alike) != 0) continue;
    if (label != bad_destination) {
      atomicAdd(pass.counter(label), __popc(alike));  // nothing waits for its result
    } else if (atomicAdd(pass.counter(label), 1) == 0) {
      pass.totals->bad_row = row;
      pass.totals->bad_value = to;
    }
  }
}

}  // namespace gpu

template <class Callable>
struct KEEPIF_HIDDEN binding<device_space, false, destination_function<Callable>> {
  static int address(const void* callable, const addressing& pass, const gpu::launch& config) {
    return gpu::launch_kernel(gpu::address_kernel<Callable>, config, pass,
                              *static_cast<const Callable*>(callable));
  }

  static void bind(destinations& erased) { erased.on_device = address; }
};

}  // namespace keepif::detail
