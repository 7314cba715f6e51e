#include "memory.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

namespace {
std::atomic<long> calls_of_new{0};
}

// NOLINTBEGIN(misc-new-delete-overloads,readability-inconsistent-declaration-parameter-name)
__attribute__((noinline)) void* operator new(std::size_t bytes,
                                             const std::nothrow_t& /*tag*/) noexcept {
  ++calls_of_new;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes) {
  void* memory = operator new(bytes, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
__attribute__((noinline)) void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
// NOLINTEND(misc-new-delete-overloads,readability-inconsistent-declaration-parameter-name)

namespace testing_keepif {

long allocations() { return calls_of_new; }

bool has_gpu() {
  int count = 0;
#if KEEPIF_WITH_CUDA
  if (cudaGetDeviceCount(&count) != cudaSuccess) return false;
#endif
  return count > 0;
}

bool gpu_can_use_ordinary_memory() {
  int can = 0;
#if KEEPIF_WITH_CUDA
  cuda_ok(cudaDeviceGetAttribute(&can, cudaDevAttrPageableMemoryAccess, 0));
#endif
  return can != 0;
}

std::shared_ptr<void> allocate([[maybe_unused]] bool gpu, std::size_t bytes) {
#if KEEPIF_WITH_CUDA
  if (gpu) {
    void* memory = nullptr;
    cuda_ok(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
  }
#endif
  return {std::malloc(bytes), std::free};
}

void copy([[maybe_unused]] bool gpu, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
#if KEEPIF_WITH_CUDA
  if (gpu) {
    if (own_stream == nullptr) cuda_ok(cudaDeviceSynchronize());
    cuda_ok(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, own_stream));
    return cuda_ok(cudaStreamSynchronize(own_stream));
  }
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace testing_keepif
