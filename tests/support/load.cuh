// Kernels that keep a GPU busy with other work.
#pragma once

#include <cstdint>

namespace testing_keepif {

// Takes the memory's bandwidth.
static __global__ void churn(uint4* data, std::int64_t size, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size;
         i += std::int64_t{gridDim.x} * blockDim.x) {
      data[i].x += pass;
    }
  }
}

// Takes places on the multiprocessors, and gives them up one after another.
[[maybe_unused]] static __global__ void squat(long long cycles) {
  const long long end = clock64() + cycles * (blockIdx.x % 4 + 1);
  while (clock64() < end) __nanosleep(1000);
}

}  // namespace testing_keepif
