#include "runtime.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <nvtx3/nvToolsExt.h>

#include <cstring>
#include <utility>

#include "../backend.hpp"
#include "../fail.hpp"

namespace keepif::detail {

namespace gpu {

void check(int result, const char* doing) {
  const auto code = static_cast<cudaError_t>(result);
  if (code == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  if (code == cudaErrorNoDevice || code == cudaErrorInsufficientDriver ||
      code == cudaErrorStubLibrary) {
    fail(errc::no_device, "no usable GPU was found (", cudaGetErrorString(code),
         "); keepif::host runs on the CPU");
  }
  fail(code == cudaErrorMemoryAllocation ? errc::out_of_memory : errc::cuda_failure,
       "CUDA failed while ", doing, ": ", cudaGetErrorString(code),
       code == cudaErrorNoKernelImageForDevice
           ? "; add this GPU to CMAKE_CUDA_ARCHITECTURES and rebuild"
           : "");
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "finding the current GPU");
  return device;
}

void check_reachable(const void* address, int device, const char* name, int index) {
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, address), "looking up an address");
  if (found.type == cudaMemoryTypeDevice && found.device != device) {
    fail(errc::wrong_device, numbered(name, index), " is on GPU ", found.device,
         " but the workspace is on GPU ", device);
  }
  if (found.type == cudaMemoryTypeUnregistered || found.devicePointer != address) {
    fail(errc::wrong_memory_space, numbered(name, index),
         " is in ordinary host memory, which the GPU cannot use; allocate it with cudaMalloc, "
         "cudaMallocManaged or cudaMallocHost, or use keepif::host");
  }
}

profiler_range::profiler_range(const char* name) { nvtxRangePushA(name); }

profiler_range::~profiler_range() { nvtxRangePop(); }

}  // namespace gpu

namespace {

// Looking through a framework's libraries takes microseconds, so it is done again only when more
// have been loaded.
bool driver_is_loaded() {
  const auto read_loads = [](dl_phdr_info* library, std::size_t /*size*/, void* loads) {
    *static_cast<std::uint64_t*>(loads) = library->dlpi_adds;
    return 1;
  };
  const auto is_driver = [](dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
    return std::strstr(library->dlpi_name, "/libcuda.so") != nullptr ? 1 : 0;
  };
  thread_local std::uint64_t looked_after = 0;
  thread_local bool found = false;
  std::uint64_t loads = 0;
  if (!found) dl_iterate_phdr(read_loads, &loads);
  if (!found && std::exchange(looked_after, loads) != loads)
    found = dl_iterate_phdr(is_driver, nullptr) != 0;
  return found;
}

}  // namespace

// The runtime's query would start CUDA, and take GPU memory, in a program that only uses the CPU.
// The driver's does not, and a process that has not loaded the driver has no GPU memory.
bool is_device_only(const void* address) {
  if (!driver_is_loaded()) return false;
  static const auto query = reinterpret_cast<decltype(&cuPointerGetAttributes)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuPointerGetAttributes"));

  unsigned type = 0;
  unsigned managed = 0;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void* answers[] = {&type, &managed};
  // It fails only while CUDA has not been started.
  return query != nullptr &&
         query(2, asked, answers, reinterpret_cast<CUdeviceptr>(address)) == CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_DEVICE && managed == 0;
}

}  // namespace keepif::detail
