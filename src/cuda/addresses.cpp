// Which side can use an address, and whether a stream is being captured.
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "runtime.hpp"

namespace keepif::detail {

namespace gpu {

namespace {

bool is_captured(native_stream stream) {
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(stream, &capture), "looking at the stream");
  return capture != cudaStreamCaptureStatusNone;
}

bool cpu_can_read(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

// Whether the GPU can use an address that CUDA does not know.
bool can_use_unregistered(const void* address, int device, native_stream stream) {
  // Memory that a graph allocates has only an address until the graph runs.
  if (stream != nullptr && is_captured(stream) && !cpu_can_read(address)) return true;
  int shares_pages = 0;
  check(cudaDeviceGetAttribute(&shares_pages, cudaDevAttrPageableMemoryAccess, device),
        "reading the GPU's properties");
  return shares_pages != 0;
}

}  // namespace

std::optional<diagnosis> unreachable(const void* address, int device, native_stream stream) {
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, address), "looking up an address");
  if (found.type == cudaMemoryTypeDevice && found.device != device) {
    return diagnosis{
        .code = errc::wrong_device,
        .problem = text("is on GPU {} but the workspace is on GPU {}", found.device, device)};
  }
  // On a thread that has made no other CUDA call, there is no devicePointer yet.
  if (found.type == cudaMemoryTypeUnregistered
          ? can_use_unregistered(address, device, stream)
          : found.devicePointer == nullptr || found.devicePointer == address) {
    return std::nullopt;
  }
  return diagnosis{.code = errc::wrong_memory_space,
                   .why = reason::in_host_memory,
                   .problem = "is in ordinary host memory, which the GPU cannot use",
                   .remedy =
                       "allocate it with cudaMalloc, cudaMallocManaged or cudaMallocHost, or "
                       "use keepif::host"};
}

void refuse_to_wait_in_capture(native_stream stream) {
  if (!is_captured(stream)) return;
  fail({.code = errc::invalid_argument,
        .why = reason::wait_in_capture,
        .problem = "size and check wait, so they cannot be captured in a graph",
        .remedy = "use size_async"});
}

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
