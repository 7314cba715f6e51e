// A kernel with its type erased. It comes with the calls that inspect and launch it, because only
// the copy of the CUDA runtime that was linked with a kernel knows it.
#pragma once

#include <atomic>
#include <cstdint>

#include <keepif/detail/cuda/arch/stream.hpp>

namespace keepif::detail::gpu {

// What a kernel is compiled for.
struct shape {
  int threads;
  int blocks_per_sm;  // that its registers should allow
};

// What a device makes of it.
struct alignas(8) kernel_facts {
  std::uint16_t static_shared_bytes;
  std::uint16_t local_bytes;    // for each thread
  std::uint16_t blocks_per_sm;  // without dynamic shared memory
  bool starts_early;            // its code calls await_earlier_kernels, which takes sm_90
  bool known;
};

struct grid {
  int blocks;
  int pool_bytes;  // dynamic shared memory
  native_stream stream;
};

struct kernel {
  static constexpr int cached_devices = 64;

  std::uint64_t layout;  // first, so that any library finds it
  const void* function;
  shape block;
  // Both return a cudaError_t.
  int (*inspect)(const kernel& self, kernel_facts& facts);
  int (*launch)(const kernel& self, const grid& on, bool early, void** arguments);
  mutable std::atomic<kernel_facts> facts[cached_devices];
};

}  // namespace keepif::detail::gpu
