// Reading and writing a count in stream order.
#include <keepif/detail/cuda/protocol.cuh>

#include "kernels.hpp"

namespace keepif::detail::gpu {

namespace {

__global__ void copy_count(const count_args args) {
  await_earlier_kernels();
  if (thread_index() != 0) return;
  if (args.from.given()) {
    args.to.store(args.from.load());
  } else if (!has_failed(*args.state)) {
    args.to.store(args.value);
  }
}

__global__ void make_report(const report_args args) {
  await_earlier_kernels();
  if (thread_index() != 0) return;
  report found{args.state->errors.take(), args.table.count.given() ? args.table.count.load() : 0};
  if (!found.error) found.error = args.table.check(found.rows, table_id::main);
  *args.out = found;
}

}  // namespace

const kernel<count_args> count_kernel = copy_count;
const kernel<report_args> report_kernel = make_report;

}  // namespace keepif::detail::gpu
