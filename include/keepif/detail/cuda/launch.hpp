#pragma once

#include <cuda_runtime.h>

#include <atomic>
#include <cstdint>

#include <keepif/detail/cuda/args.hpp>

namespace keepif::detail::gpu {

// Whether the code that `device` runs for `kernel` calls await_earlier_kernels, which takes sm_90.
// `known` caches the answer: 0 until it is asked, then 1 for no and 2 for yes.
static inline cudaError_t can_start_early(const void* kernel, std::atomic<std::uint8_t>& known,
                                          bool& answer) {
  std::uint8_t state = known.load(std::memory_order_relaxed);
  if (state == 0) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t result = cudaFuncGetAttributes(&attributes, kernel)) return result;
    // Older runtimes cannot capture such a launch in a graph.
    state = attributes.ptxVersion >= 90 && CUDART_VERSION >= 12030 ? 2 : 1;
    known.store(state, std::memory_order_relaxed);
  }
  answer = state == 2;
  return cudaSuccess;
}

// Launches through the CUDA runtime of the calling library, which is the one that knows `kernel`.
// Kernels of one signature come from one build, so they share the cache.
template <class... Args>
static cudaError_t launch_kernel(void (*kernel)(Args...), const launch& config,
                                 const Args&... args) {
  constexpr int cached_devices = 64;
  static std::atomic<std::uint8_t> known[cached_devices];
  const auto* function = reinterpret_cast<const void*>(kernel);
  bool early = false;
  cudaError_t result = config.device < cached_devices
                           ? can_start_early(function, known[config.device], early)
                           : cudaSuccess;

  // Programmatic dependent launch: the blocks are set up while the kernel before is finishing.
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t shape{
      dim3(config.blocks), dim3(threads), static_cast<std::size_t>(config.shared_bytes),
      config.stream,       &overlap,      early ? 1U : 0U};
  // NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion): an argument may be a pointer
  void* addresses[] = {const_cast<Args*>(&args)...};
  if (result == cudaSuccess) result = cudaLaunchKernelExC(&shape, function, addresses);
  // The failure is thrown, so it must not also surface at the caller's next cudaGetLastError.
  if (result != cudaSuccess) static_cast<void>(cudaGetLastError());
  return result;
}

}  // namespace keepif::detail::gpu
