#pragma once

#include <cuda_runtime.h>

#include <keepif/detail/cuda/args.hpp>

namespace keepif::detail::gpu {

// Launches through the CUDA runtime of the calling library, which is the one that knows `kernel`.
template <class... Args>
static cudaError_t launch_kernel(void (*kernel)(Args...), const launch& config,
                                 const Args&... args) {
  void* addresses[] = {const_cast<Args*>(&args)...};
  const cudaError_t result =
      cudaLaunchKernel(reinterpret_cast<const void*>(kernel), config.blocks, threads, addresses,
                       config.shared_bytes, config.stream);
  // The failure is thrown, so it must not also surface at the caller's next cudaGetLastError.
  if (result != cudaSuccess) static_cast<void>(cudaGetLastError());
  return result;
}

}  // namespace keepif::detail::gpu
