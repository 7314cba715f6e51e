#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

#include <keepif/detail/macros.hpp>
#include <keepif/stream.hpp>
#include <keepif/table.hpp>

namespace keepif {

namespace detail {

// Stands in the place of the stream in host verbs, which take none.
struct no_stream {
  [[nodiscard]] static native_stream get() noexcept { return nullptr; }
};

class backend;
struct KEEPIF_API backend_deleter {
  void operator()(backend* doomed) const noexcept;
};

struct workspace_request {
  bool on_device = false;
  bool with_spill = false;
  bool borrowed = false;
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
};

KEEPIF_API std::size_t required_bytes(const table& t, const workspace_request& request);
KEEPIF_API backend* make_backend(const table& t, const workspace_request& request);
KEEPIF_API std::size_t scratch_bytes(const backend* ws) noexcept;
KEEPIF_API const int* failed_flag(backend* ws) noexcept;

}  // namespace detail

struct device_space {
  using stream_type = stream;
};
struct host_space {
  using stream_type = detail::no_stream;
};
struct for_partition_t {};

/// The GPU that is current when the workspace is made.
inline constexpr device_space device{};
/// The CPU.
inline constexpr host_space host{};
/// Adds the spill area that `partition` needs to a workspace.
inline constexpr for_partition_t for_partition{};

namespace detail {
template <class Space>
inline constexpr bool on_device = std::is_same_v<Space, device_space>;
template <class Space>
using stream_of = Space::stream_type;
}  // namespace detail

/// All the scratch memory that the verbs need. It serves one call at a time, on any table whose
/// capacity and widest column are within those of the table it was sized for.
template <class Space>
class workspace {
  static_assert(std::is_same_v<Space, device_space> || std::is_same_v<Space, host_space>,
                "keepif: a workspace is made with keepif::device or keepif::host");

 public:
  /// Allocates the scratch.
  workspace(Space /*space*/, const table& t) : workspace(t, {on_device, false}) {}
  workspace(Space /*space*/, const table& t, for_partition_t /*tag*/)
      : workspace(t, {on_device, true}) {}

  /// Borrows `bytes` of scratch, at least `required_bytes` and of any alignment, for its lifetime.
  workspace(Space /*space*/, const table& t, void* scratch, std::size_t bytes)
      : workspace(t, {on_device, false, true, scratch, bytes}) {}
  workspace(Space /*space*/, const table& t, for_partition_t /*tag*/, void* scratch,
            std::size_t bytes)
      : workspace(t, {on_device, true, true, scratch, bytes}) {}

  /// The scratch in use, in bytes.
  [[nodiscard]] std::size_t bytes() const noexcept { return detail::scratch_bytes(backend()); }

  /// A word in the workspace's memory space that is nonzero while an error is recorded.
  [[nodiscard]] const int* failed_flag() const noexcept { return detail::failed_flag(backend()); }

  [[nodiscard]] detail::backend* backend() const noexcept { return backend_.get(); }

 private:
  static constexpr bool on_device = detail::on_device<Space>;

  workspace(const table& t, const detail::workspace_request& request)
      : backend_(detail::make_backend(t, request)) {}

  std::unique_ptr<detail::backend, detail::backend_deleter> backend_;
};

/// The scratch that a workspace for `t` needs, in bytes. It does not touch the GPU.
template <class Space>
[[nodiscard]] std::size_t required_bytes(Space /*space*/, const table& t) {
  return detail::required_bytes(t, {detail::on_device<Space>, false});
}

template <class Space>
[[nodiscard]] std::size_t required_bytes(Space /*space*/, const table& t, for_partition_t /*tag*/) {
  return detail::required_bytes(t, {detail::on_device<Space>, true});
}

}  // namespace keepif
