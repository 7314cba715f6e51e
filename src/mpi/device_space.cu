#include <keepif/keepif.cuh>

#include "cuda/runtime.hpp"
#include "memory_space.hpp"

namespace keepif::detail {

namespace {

class on_gpu final : public erasing_space<device_space> {
 public:
  // Messages have gaps, which are copied with them.
  memory allocate(std::size_t bytes) override {
    memory made = gpu::allocate(bytes + 1, "a buffer");
    gpu::clear_now(made.get(), bytes + 1);
    return made;
  }

  memory allocate_shared(std::size_t bytes) override {
    void* made = nullptr;
    gpu::check(cudaMallocHost(&made, bytes + 1), "pinning a buffer");
    return {made, cudaFreeHost};
  }

  void copy(void* to, const void* from, std::size_t bytes, native_stream stream) override {
    if (bytes == 0) return;
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
  }

  void fill(void* to, int byte, std::size_t bytes, native_stream stream) override {
    gpu::check(cudaMemsetAsync(to, byte, bytes, stream), "filling a buffer");
  }

  void wait(native_stream stream) override {
    gpu::check(cudaStreamSynchronize(stream), "waiting for the stream");
  }
};

}  // namespace

std::unique_ptr<memory_space> make_device_space() { return std::make_unique<on_gpu>(); }

}  // namespace keepif::detail
