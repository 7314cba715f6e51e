// Declaring, inspecting and launching kernels.
#pragma once

#include <cuda_runtime.h>

#include <keepif/detail/cuda/arch/kernel.hpp>

namespace keepif::detail::gpu {

// A shape that leaves a user's callable all the registers that it wants.
constexpr shape uncapped(shape wanted, bool runs_users_code) {
  return {wanted.threads, runs_users_code ? 0 : wanted.blocks_per_sm};
}

// The blocks of a shape that fit on a multiprocessor of the architecture being compiled.
constexpr int resident_blocks(shape wanted) {
#ifdef __CUDA_ARCH__
  constexpr int arch = __CUDA_ARCH__;
#else
  constexpr int arch = 0;
#endif
  int threads = 1024;  // which all hold
  if ((arch > 800 && arch < 900) || arch == 1100 || arch / 100 == 12) threads = 1536;
  if (arch == 800 || arch == 900 || arch == 1000 || arch == 1030) threads = 2048;
  return wanted.threads * wanted.blocks_per_sm <= threads ? wanted.blocks_per_sm
                                                          : threads / wanted.threads;
}

// Kernels are static, so that those of different libraries are never merged. Where a callable may
// call code that is compiled apart, that code's need for registers is unknown, so there is no cap.
#if defined(__CUDACC_RDC__) || defined(__CUDACC_DEBUG__)
#define KEEPIF_KERNEL(shape) static __global__ void __launch_bounds__((shape).threads)
#else
#define KEEPIF_KERNEL(shape) \
  static __global__ void __launch_bounds__((shape).threads, resident_blocks(shape))
#endif

// A failure is thrown, so it must not also surface at the caller's next cudaGetLastError.
static inline int reported_once(cudaError_t result) {
  if (result != cudaSuccess) static_cast<void>(cudaGetLastError());
  return result;
}

static inline int inspect_kernel(const kernel& self, kernel_facts& facts) {
  cudaFuncAttributes found{};
  int blocks = 0;
  cudaError_t result = cudaFuncGetAttributes(&found, self.function);
  if (result == cudaSuccess) {
    result = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, self.function,
                                                           self.block.threads, 0);
  }
  facts = {
      static_cast<std::uint16_t>(found.sharedSizeBytes),
      static_cast<std::uint16_t>(found.localSizeBytes < 0xffff ? found.localSizeBytes : 0xffff),
      static_cast<std::uint16_t>(blocks), found.ptxVersion >= 90, true};
  return reported_once(result);
}

// If `early`, the blocks are set up while the kernel ahead in the stream is finishing.
static inline int launch_kernel(const kernel& self, const grid& on, bool early, void** arguments) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{
      dim3(on.blocks), dim3(self.block.threads), static_cast<std::size_t>(on.pool_bytes), on.stream,
      &overlap,        early ? 1U : 0U};
  return reported_once(cudaLaunchKernelExC(&config, self.function, arguments));
}

template <class... Parameters>
static kernel erase_kernel(std::uint64_t layout, void (*function)(Parameters...), shape block) {
  return {layout, reinterpret_cast<const void*>(function), block, inspect_kernel, launch_kernel,
          {}};
}

}  // namespace keepif::detail::gpu
