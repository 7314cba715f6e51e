// The GPU's side of portable.hpp.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <stdexcept>

#include <keepif/keepif.cuh>

#define ON_BACKEND __device__
#define ON_BOTH __host__ __device__

namespace example {

inline constexpr auto space = keepif::device;
inline cudaStream_t stream() { return cudaStreamPerThread; }

inline void ok(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

inline bool announce_processor() {
  cudaDeviceProp gpu{};
  if (const cudaError_t result = cudaGetDeviceProperties(&gpu, 0)) {
    std::printf("There is no usable GPU (%s).\n", cudaGetErrorString(result));
    return false;
  }
  std::printf("Running on the GPU: %s.\n", gpu.name);
  return true;
}

inline std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  ok(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

inline void copy(void* to, const void* from, std::size_t bytes) {
  ok(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()));
  ok(cudaStreamSynchronize(stream()));
}

template <class Body>
__global__ void for_each_kernel(const std::int64_t* count, Body body) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x, rows = *count;
       i < rows; i += threads) {
    body(i);
  }
}

// Only the GPU knows the count, so the grid is fixed and strides over the rows.
template <class Body>
void for_each(const std::int64_t* count, Body body) {
  for_each_kernel<<<288, 256, 0, stream()>>>(count, body);
  ok(cudaGetLastError());
}

__device__ inline void atomic_add(unsigned long long* total, unsigned long long amount) {
  atomicAdd(total, amount);
}

// Captures up to a hundred steps in a graph, and replays it. The host waits for none of them.
template <class Step>
void repeat(int times, Step step) {
  const int batch = std::min(times, 100);
  cudaGraph_t graph{};
  cudaGraphExec_t executable{};
  ok(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  for (int i = 0; i < batch; ++i) step();
  ok(cudaStreamEndCapture(stream(), &graph));
  ok(cudaGraphInstantiate(&executable, graph, 0));
  for (; times >= batch; times -= batch) ok(cudaGraphLaunch(executable, stream()));
  for (; times > 0; --times) step();
  ok(cudaGraphExecDestroy(executable));
  ok(cudaGraphDestroy(graph));
}

}  // namespace example
