#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include <keepif/detail/cuda/arch/stream.hpp>

namespace keepif {

/// A CUDA stream. Stream 0 means what it means in the calling source file: the legacy or the
/// per-thread default stream.
class stream {
 public:
  // The mode is a template argument, so files compiled in different modes get different symbols.
  template <std::uintptr_t Default = KEEPIF_DEFAULT_STREAM>
  stream(detail::native_stream handle = nullptr) noexcept
      // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA defines both handles as small integers
      : handle_(handle != nullptr ? handle : reinterpret_cast<detail::native_stream>(Default)) {}

  /// From `cuda::stream_ref`, or anything else whose `get()` is a `cudaStream_t`.
  template <class Ref, std::uintptr_t Default = KEEPIF_DEFAULT_STREAM>
    requires std::same_as<decltype(std::declval<const Ref&>().get()), detail::native_stream>
  stream(const Ref& ref) noexcept : stream(ref.get()) {}

  [[nodiscard]] detail::native_stream get() const noexcept { return handle_; }

 private:
  detail::native_stream handle_;
};

}  // namespace keepif
