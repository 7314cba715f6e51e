// Ordering between blocks and between kernels, and copies to shared memory.
#pragma once

#include <cuda_pipeline_primitives.h>
#include <cuda/atomic>

#include <cstdint>

namespace keepif::detail::gpu {

template <class T>
__device__ cuda::atomic_ref<T, cuda::thread_scope_device> atomic(T& value) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(value);
}

template <class T>
__device__ T load_relaxed(const T& value) {
  return atomic(const_cast<T&>(value)).load(cuda::memory_order_relaxed);
}

// After a block barrier, puts all that the block has read and written before the calling thread's
// later stores.
__device__ inline void release_fence() {
  cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);
}

// A kernel may start before the one ahead of it in the stream has finished (see runtime.cuh). Every
// thread calls this before it touches global memory.
__device__ inline void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// Lets the next kernel of the same verb set up its blocks.
__device__ inline void admit_next_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Starts to copy 4, 8 or 16 aligned bytes from global to shared memory.
template <int Bytes>
__device__ void start_copy(void* to, const void* from) {
  __pipeline_memcpy_async(to, from, Bytes);
}

// Says that this thread has started all the copies that it will next wait for.
__device__ inline void commit_copies() { __pipeline_commit(); }

// Waits for this thread's copies. A barrier must follow before others read them.
__device__ inline void await_copies() { __pipeline_wait_prior(0); }

// These return their argument, but hide how it was computed. The compiler would otherwise compute
// it again at every guarded access, which costs several times the access.
template <class T>
__device__ T* opaque_shared(T* address) {
  auto offset = static_cast<std::uint32_t>(__cvta_generic_to_shared(address));
  asm("" : "+r"(offset));
  return static_cast<T*>(__cvta_shared_to_generic(offset));
}

template <class T>
__device__ T* opaque_global(T* address) {
  std::uint64_t offset = __cvta_generic_to_global(address);
  asm("" : "+l"(offset));
  return static_cast<T*>(__cvta_global_to_generic(offset));
}

}  // namespace keepif::detail::gpu
