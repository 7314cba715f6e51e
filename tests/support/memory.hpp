// Arrays in either memory space.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include <keepif/workspace.hpp>

#if KEEPIF_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace testing_keepif {

template <class Space>
inline constexpr bool on_device = std::is_same_v<Space, keepif::device_space>;

bool has_gpu();
bool gpu_can_use_ordinary_memory();
// The calls of operator new so far.
long allocations();
std::shared_ptr<void> allocate(bool gpu, std::size_t bytes);
// A thread that sets this waits for that stream alone, and lets other work go on.
inline thread_local CUstream_st* own_stream = nullptr;
// To or from the GPU if `gpu`. It waits for all earlier work, and finishes before it returns.
void copy(bool gpu, void* to, const void* from, std::size_t bytes);

#if KEEPIF_WITH_CUDA
inline void cuda_ok(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}
#endif

template <class Space, class T>
class array {
 public:
  explicit array(std::size_t size)
      : memory_(allocate(on_device<Space>, size * sizeof(T))), size_(size) {}
  explicit array(const std::vector<T>& values) : array(values.size()) { write(values); }
  array(std::initializer_list<T> values) : array(std::vector<T>(values)) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }

  void write(const std::vector<T>& values) const {
    copy(on_device<Space>, data(), values.data(), values.size() * sizeof(T));
  }

  [[nodiscard]] std::vector<T> read(std::size_t count, std::size_t first = 0) const {
    std::vector<T> values(count);
    copy(on_device<Space>, values.data(), data() + first, count * sizeof(T));
    return values;
  }
  [[nodiscard]] std::vector<T> read() const { return read(size_); }
  [[nodiscard]] T front() const { return read(1)[0]; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

template <class Space, class T = std::int64_t>
array<Space, T> scalar(std::common_type_t<T> value) {
  return array<Space, T>(std::vector<T>{value});
}

template <class T = int>
std::vector<T> iota(std::int64_t size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

// `rule(i)` for each row.
template <class T = std::uint8_t, class Rule>
std::vector<T> tabulate(std::int64_t size, Rule rule) {
  std::vector<T> values(size);
  for (std::int64_t i = 0; i < size; ++i) values[i] = static_cast<T>(rule(i));
  return values;
}

}  // namespace testing_keepif
