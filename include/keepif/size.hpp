// Reading and writing the live count, and collecting errors that the device recorded.
#pragma once

#include <cstdint>
#include <utility>

#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
// With an empty view it only checks for errors.
KEEPIF_API std::int64_t wait_for_size(const call& c);
KEEPIF_API void set_size(const call& c, std::int64_t rows);
KEEPIF_API void size_async(const call& c, const integers& to);
}  // namespace detail

/// Waits for the stream, throws and clears any recorded error, and returns the live count.
inline std::int64_t size(workspace<device_space>& ws, const table& t, stream s) {
  return detail::wait_for_size(detail::make_call(ws, t.view(), s));
}

inline std::int64_t size(workspace<host_space>& ws, const table& t, detail::no_stream s = {}) {
  return detail::wait_for_size(detail::make_call(ws, t.view(), s));
}

/// Waits for the stream, and throws and clears any recorded error.
inline void check(workspace<device_space>& ws, stream s) {
  detail::wait_for_size(detail::make_call(ws, {}, s));
}

inline void check(workspace<host_space>& ws, detail::no_stream s = {}) {
  detail::wait_for_size(detail::make_call(ws, {}, s));
}

/// Sets the live count, in stream order.
template <class Space>
void set_size(workspace<Space>& ws, const table& t, std::int64_t rows,
              detail::stream_of<Space> s = {}) {
  detail::set_size(detail::make_call(ws, t.view(), s), rows);
}

/// Copies the live count to `*pinned`, in stream order and without waiting.
template <class Space, detail::array_like Pointer>
void size_async(workspace<Space>& ws, const table& t, Pointer&& pinned,
                detail::stream_of<Space> s = {}) {
  detail::size_async(detail::make_call(ws, t.view(), s),
                     detail::as_integers(std::forward<Pointer>(pinned)));
}

}  // namespace keepif
