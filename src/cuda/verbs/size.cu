// Reading and writing a count in stream order, and collecting errors.
#include "cuda/library_kernel.cuh"

namespace keepif::detail::gpu {

namespace {

// Copies a count, or with no `from`, sets it to `value`.
struct copy_args {
  control* state;
  integers from;
  integers to;
  std::int64_t value;
};

struct report_args {
  control* state;
  extent table;
  report* out;
};

KEEPIF_KERNEL(tuning.single) copy_count(const copy_args args) {
  await_earlier_kernels();
  if (thread_index() != 0) return;
  if (args.from.given()) {
    args.to.store(args.from.load());
  } else if (args.state->errors.failed == 0) {
    args.to.store(args.value);
  }
}

KEEPIF_KERNEL(tuning.single) make_report(const report_args args) {
  await_earlier_kernels();
  if (thread_index() == 0) *args.out = report::take(args.state->errors, args.table);
}

const library_kernel copy_kernel(copy_count, tuning.single);
const library_kernel report_kernel(make_report, tuning.single);

}  // namespace

void device_backend::set_size(const extent& table, std::int64_t rows, native_stream stream) {
  const copy_args args{&state(), {}, table.count, rows};
  run(copy_kernel, {1, 0, stream}, &args);
}

void device_backend::size_async(const extent& table, const integers& to, native_stream stream) {
  const copy_args args{&state(), table.count, to, 0};
  run(copy_kernel, {1, 0, stream}, &args);
}

report device_backend::wait(const extent& table, native_stream stream) {
  const profiler_scope scope("keepif::size");
  const char* doing = "waiting for the stream";
  refuse_to_wait_in_capture(stream);
  const report_args args{&state(), table, parts_.result};
  run(report_kernel, {1, 0, stream}, &args);
  report found{};
  check(cudaMemcpyAsync(&found, parts_.result, sizeof found, cudaMemcpyDeviceToHost, stream),
        doing);
  check(cudaStreamSynchronize(stream), doing);
  return found;
}

// Calls that were queued before the error was reported must still find the workspace stopped.
void device_backend::forget(const failure& shared) {
  const char* doing = "clearing an error";
  error_record held;
  check(cudaDeviceSynchronize(), doing);
  check(cudaMemcpy(&held, errors(), sizeof held, cudaMemcpyDeviceToHost), doing);
  if (held.error.origin == shared.origin) clear_now(errors(), sizeof held);
}

}  // namespace keepif::detail::gpu
