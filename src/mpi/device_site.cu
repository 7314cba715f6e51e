#include <keepif/detail/cuda/address.cuh>
#include <keepif/keepif.cuh>

#include "../cuda/runtime.hpp"
#include "../fail.hpp"
#include "site.hpp"

namespace keepif::detail {

namespace {

// A kernel and not a copy: each change between the two costs a time slice when ranks share a GPU.
__global__ void collect(std::uint64_t* counters, std::uint64_t* found, int words) {
  gpu::await_earlier_kernels();
  for (int i = gpu::thread_index(); i < words; i += gpu::threads) {
    found[i] = counters[i];
    counters[i] = 0;
  }
}

class device_site final : public site {
 public:
  memory allocate(std::size_t bytes) override {
    void* made = nullptr;
    gpu::check(cudaMalloc(&made, bytes + 1),
               text("allocating a buffer of ", bytes, " bytes").c_str());
    memory owned(made, cudaFree);
    gpu::check(cudaMemsetAsync(made, 0, bytes + 1, cudaStreamPerThread), "clearing a buffer");
    wait(cudaStreamPerThread);
    return owned;
  }

  memory allocate_shared(std::size_t bytes) override {
    void* made = nullptr;
    gpu::check(cudaMallocHost(&made, bytes + 1), text("pinning ", bytes, " bytes").c_str());
    return {made, cudaFreeHost};
  }

  void copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) override {
    if (bytes > 0)
      gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
  }

  void address(const destinations& given, addressing pass, std::uint64_t* found, int words,
               cudaStream_t stream) override {
    const auto blocks =
        std::min<std::int64_t>(pass.table.capacity / gpu::threads + 1, gpu::max_grid);
    as_callable<device_space>(given, [&](const destinations& to) {
      gpu::check(to.on_device(to.callable, pass, {static_cast<int>(blocks), 0, stream, device_}),
                 "launching the destination function");
    });
    gpu::check(gpu::launch_kernel(collect, {1, 0, stream, device_},
                                  reinterpret_cast<std::uint64_t*>(pass.totals), found, words),
               "launching a kernel");
  }

  void wait(cudaStream_t stream) override {
    gpu::check(cudaStreamSynchronize(stream), "waiting for the stream");
  }

  labelling erase(const label_window& window) override {
    return erase_labels<device_space>(window);
  }

 private:
  int device_ = gpu::current_device();
};

}  // namespace

std::unique_ptr<site> make_device_site() { return std::make_unique<device_site>(); }

}  // namespace keepif::detail
