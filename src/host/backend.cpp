// Making a host workspace.
#include "backend.hpp"

#include <new>

#include "core/carver.hpp"
#include "core/fail.hpp"

namespace keepif::detail {

namespace cpu {

namespace {

std::unique_ptr<char[]> allocate(std::size_t bytes) {
  std::unique_ptr<char[]> memory(new (std::nothrow) char[bytes]);
  if (!memory) fail(errc::out_of_memory, "a workspace of {} bytes could not be allocated", bytes);
  return memory;
}

}  // namespace

layout::layout(const limits& serves, void* base) {
  const std::int64_t rows = serves.capacity;
  const std::int64_t chunks = rows / tuning::chunk_rows + 1;
  carver parts(base);
  plan.mask = parts.take<std::uint64_t>(rows / 64 + 1);
  plan.sums = parts.take<std::int64_t>(chunks + 1);
  ranges = parts.take<range_counts>(std::min<std::int64_t>(chunks, max_threads));
  buffers.bytes = std::min(tuning::buffer_bytes(rows), rows * serves.widest);
  char* area = parts.take<char>(std::max(rows, serves.spill_bytes + buffers.bytes));
  labels = reinterpret_cast<std::int8_t*>(area);
  spill = {area, serves.spill_bytes};
  buffers.data = area != nullptr ? area + spill.bytes : nullptr;
  bytes = parts.used();
}

host_backend::host_backend(const limits& sized_for, void* borrowed)
    : backend(sized_for, on_host),
      owned_(borrowed != nullptr ? nullptr : allocate(host_scratch_bytes(serves))),
      parts_(serves, borrowed != nullptr ? borrowed : owned_.get()) {
  scratch_region = {borrowed != nullptr ? borrowed : owned_.get(),
                    static_cast<std::int64_t>(host_scratch_bytes(serves))};
  if (borrowed != nullptr) check_address(borrowed, "the scratch", nullptr);
}

std::optional<diagnosis> host_backend::unusable(const void* address,
                                                native_stream /*stream*/) const {
  if (!is_device_only(address)) return std::nullopt;
  return diagnosis{.code = errc::wrong_memory_space,
                   .why = reason::in_gpu_memory,
                   .problem = "is in GPU memory but the workspace is on the host",
                   .remedy = "use keepif::device"};
}

// Only an appender leaves an error to be thrown later.
void host_backend::begin() { raise_if(errors_.take()); }

}  // namespace cpu

std::unique_ptr<backend> make_host_backend(const limits& serves, void* borrowed) {
  return std::make_unique<cpu::host_backend>(serves, borrowed);
}

std::size_t host_scratch_bytes(const limits& serves) { return cpu::layout(serves, nullptr).bytes; }

}  // namespace keepif::detail
