// The CUDA runtime, with every result checked. keepif::mpi uses what is exported.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <optional>
#include <vector>

#include <keepif/detail/cuda/arch/kernel.hpp>
#include <keepif/error.hpp>

namespace keepif::detail::gpu {

// Throws unless `result` is success. `doing` completes "CUDA failed while ...".
KEEPIF_API void check(int result, const char* doing);

int current_device();

using device_memory = std::shared_ptr<void>;

// `what` completes "allocating ...".
KEEPIF_API device_memory allocate(std::size_t bytes, const char* what);

// Zeroes memory, and waits for that alone.
KEEPIF_API void clear_now(void* memory, std::size_t bytes);

// Why work on `stream` of GPU `device` cannot use `address`, if it cannot.
std::optional<diagnosis> unreachable(const void* address, int device, native_stream stream);

// Throws if `stream` is being captured.
void refuse_to_wait_in_capture(native_stream stream);

// Each workspace loads these when it is made, because a lazy first launch would allocate and wait.
std::vector<const kernel*>& library_kernels();

// An NVTX range around a verb.
class profiler_scope {
 public:
  explicit profiler_scope(const char* name);
  profiler_scope(const profiler_scope&) = delete;
  profiler_scope& operator=(const profiler_scope&) = delete;
  ~profiler_scope();
};

}  // namespace keepif::detail::gpu
