#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

struct CUstream_st;  // cudaStream_t points to this

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define KEEPIF_DEFAULT_STREAM 2  // cudaStreamPerThread
#else
#define KEEPIF_DEFAULT_STREAM 1  // cudaStreamLegacy
#endif

namespace keepif {

/// A CUDA stream. Stream 0 means what it means in the calling source file: the legacy or the
/// per-thread default stream.
class stream {
 public:
  // The mode is a template argument, so files compiled in different modes get different symbols.
  template <std::uintptr_t Default = KEEPIF_DEFAULT_STREAM>
  stream(CUstream_st* handle = nullptr) noexcept
      // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA defines both handles as small integers
      : handle_(handle != nullptr ? handle : reinterpret_cast<CUstream_st*>(Default)) {}

  /// From `cuda::stream_ref`, or anything else whose `get()` is a `cudaStream_t`.
  template <class Ref, std::uintptr_t Default = KEEPIF_DEFAULT_STREAM,
            class = std::enable_if_t<
                std::is_same_v<decltype(std::declval<const Ref&>().get()), CUstream_st*>>>
  stream(const Ref& ref) noexcept : stream(ref.get()) {}

  [[nodiscard]] CUstream_st* get() const noexcept { return handle_; }

 private:
  CUstream_st* handle_;
};

}  // namespace keepif

#undef KEEPIF_DEFAULT_STREAM
