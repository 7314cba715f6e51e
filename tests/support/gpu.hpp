// Streams and graphs for the tests that only the GPU has.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include "backends.hpp"

namespace testing_keepif {

class gpu_stream {
 public:
  gpu_stream() { cuda_ok(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  gpu_stream(const gpu_stream&) = delete;
  gpu_stream& operator=(const gpu_stream&) = delete;
  ~gpu_stream() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_{};
};

// While it is captured, any allocation or wait by this thread is an error.
class gpu_graph {
 public:
  gpu_graph(const gpu_stream& stream, const std::function<void()>& work)
      : gpu_graph(stream.get(), work) {}
  gpu_graph(cudaStream_t stream, const std::function<void()>& work) : stream_(stream) {
    cuda_ok(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
    work();
    cuda_ok(cudaStreamEndCapture(stream_, &graph_));
    cuda_ok(cudaGraphInstantiate(&executable_, graph_, 0));
  }
  gpu_graph(const gpu_graph&) = delete;
  gpu_graph& operator=(const gpu_graph&) = delete;
  ~gpu_graph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
  }

  void launch() const { cuda_ok(cudaGraphLaunch(executable_, stream_)); }

  [[nodiscard]] std::vector<cudaGraphNodeType> node_types() const {
    std::size_t count = 0;
    cuda_ok(cudaGraphGetNodes(graph_, nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    cuda_ok(cudaGraphGetNodes(graph_, nodes.data(), &count));
    std::vector<cudaGraphNodeType> types(count);
    for (std::size_t i = 0; i < count; ++i) cuda_ok(cudaGraphNodeGetType(nodes[i], &types[i]));
    return types;
  }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_{};
  cudaGraphExec_t executable_{};
};

}  // namespace testing_keepif
