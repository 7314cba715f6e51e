// The CUDA runtime, with every result checked.
#pragma once

#include <cuda_runtime_api.h>

#include <keepif/detail/macros.hpp>

namespace keepif::detail::gpu {

// Throws unless `result` is success. `doing` completes "CUDA failed while ...".
KEEPIF_API void check(int result, const char* doing);

KEEPIF_API int current_device();

// Throws unless GPU `device` can work on `address`.
void check_reachable(const void* address, int device, const char* name, int index);

// An NVTX range around a verb.
class profiler_range {
 public:
  explicit profiler_range(const char* name);
  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
  ~profiler_range();
};

}  // namespace keepif::detail::gpu
