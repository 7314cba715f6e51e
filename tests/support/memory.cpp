#include "memory.hpp"

#include <cstdlib>

namespace testing_keepif {

bool has_gpu() {
  int count = 0;
#if KEEPIF_WITH_CUDA
  if (cudaGetDeviceCount(&count) != cudaSuccess) return false;
#endif
  return count > 0;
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
    cuda_ok(cudaDeviceSynchronize());
    cuda_ok(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    return cuda_ok(cudaDeviceSynchronize());
  }
#endif
  std::memcpy(to, from, bytes);
}

}  // namespace testing_keepif
