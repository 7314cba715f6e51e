// The little that the examples need to run on the GPU when nvcc compiles them, and otherwise on the
// CPU: an array, a loop over rows, and a way to repeat a step.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef __CUDACC__
#include "portable_gpu.cuh"
#else
#include "portable_cpu.hpp"
#endif

namespace example {

// Zeroed memory in the back end's space. Copies of it share the memory.
template <class T>
class array {
 public:
  explicit array(std::size_t size) : array(std::vector<T>(size)) {}
  explicit array(const std::vector<T>& values)
      : memory_(allocate(values.size() * sizeof(T))), size_(values.size()) {
    copy(data(), values.data(), size_ * sizeof(T));
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] std::vector<T> read(std::size_t count) const {
    std::vector<T> values(count);
    copy(values.data(), data(), count * sizeof(T));
    return values;
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

// Random bits that depend on `x` alone, so that a result can be worked out again.
ON_BOTH inline std::uint32_t hash(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9 + 1;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return static_cast<std::uint32_t>(x >> 32);
}

// In [0, 1).
ON_BOTH inline float uniform(std::uint64_t x) {
  return static_cast<float>(hash(x) >> 8) * 0x1p-24F;
}

inline void expect(bool right, const std::string& what) {
  if (!right) throw std::runtime_error("wrong result: " + what);
}

// Calls body(n), where n is the program's argument or else `usual`, and returns the exit status.
inline int run(int argc, char** argv, int usual, void (*body)(int)) {
  char* end = nullptr;
  const long n = argc > 1 ? std::strtol(argv[1], &end, 10) : usual;
  if (argc > 2 || (argc == 2 && *end != 0) || n < 1 || n > 1'000'000'000) {
    std::fprintf(stderr, "usage: %s [a number from 1 to 1000000000; %d by default]\n", argv[0],
                 usual);
    return 2;
  }
  try {
    if (!announce_processor()) {
      const char* required = std::getenv("KEEPIF_REQUIRE_GPU");
      return required != nullptr && std::string(required) == "1" ? 1 : 77;  // ctest's "skipped"
    }
    body(static_cast<int>(n));
    return 0;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
  }
}

}  // namespace example
