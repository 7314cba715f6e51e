#include "runtime.hpp"

#include <nvtx3/nvToolsExt.h>

#include "core/fail.hpp"

namespace keepif::detail::gpu {

void check(int result, const char* doing) {
  const auto code = static_cast<cudaError_t>(result);
  if (code == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  if (code == cudaErrorNoDevice || code == cudaErrorInsufficientDriver ||
      code == cudaErrorStubLibrary) {
    fail({.code = errc::no_device,
          .why = reason::no_gpu,
          .problem = text("no usable GPU was found ({})", cudaGetErrorString(code)),
          .remedy = "keepif::host runs on the CPU"});
  }
  fail({.code = code == cudaErrorMemoryAllocation ? errc::out_of_memory : errc::cuda_failure,
        .problem = text("CUDA failed while {}: {}", doing, cudaGetErrorString(code)),
        .remedy = code == cudaErrorNoKernelImageForDevice
                      ? "add this GPU to CMAKE_CUDA_ARCHITECTURES and rebuild"
                      : ""});
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "finding the current GPU");
  return device;
}

device_memory allocate(std::size_t bytes, const char* what) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), text("allocating {} of {} bytes", what, bytes).c_str());
  // Freeing fails only if CUDA already has, or is shutting down; the memory is then gone anyway.
  return {memory, cudaFree};
}

// A green context has no per-thread stream, and the legacy stream would wait for others.
void clear_now(void* memory, std::size_t bytes) {
  const char* doing = "clearing memory";
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), doing);
  const std::shared_ptr<CUstream_st> owner(stream, cudaStreamDestroy);
  check(cudaMemsetAsync(memory, 0, bytes, stream), doing);
  check(cudaStreamSynchronize(stream), doing);
}

std::vector<const kernel*>& library_kernels() {
  static std::vector<const kernel*> all;
  return all;
}

profiler_scope::profiler_scope(const char* name) { nvtxRangePushA(name); }

profiler_scope::~profiler_scope() { nvtxRangePop(); }

}  // namespace keepif::detail::gpu
