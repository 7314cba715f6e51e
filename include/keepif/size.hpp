// Reading and writing the live count, and collecting errors that the device recorded.
#pragma once

#include <cstdint>
#include <utility>

#include <keepif/detail/array.hpp>
#include <keepif/table.hpp>
#include <keepif/workspace.hpp>

namespace keepif {

namespace detail {
// With no table it only checks for errors.
KEEPIF_API std::int64_t wait_for_size(backend* ws, const table_data* t, CUstream_st* s);
KEEPIF_API void set_size(backend* ws, const table_data& t, std::int64_t rows, CUstream_st* s);
KEEPIF_API void size_async(backend* ws, const table_data& t, const integers& to, CUstream_st* s);
}  // namespace detail

/// Waits for the stream, throws and clears any recorded error, and returns the live count.
inline std::int64_t size(workspace<device_space>& ws, const table& t, stream s) {
  return detail::wait_for_size(ws.backend(), &t.data(), s.get());
}

inline std::int64_t size(workspace<host_space>& ws, const table& t,
                         host_space::stream_type /*none*/ = {}) {
  return detail::wait_for_size(ws.backend(), &t.data(), nullptr);
}

/// Waits for the stream, and throws and clears any recorded error.
inline void check(workspace<device_space>& ws, stream s) {
  detail::wait_for_size(ws.backend(), nullptr, s.get());
}

inline void check(workspace<host_space>& ws, host_space::stream_type /*none*/ = {}) {
  detail::wait_for_size(ws.backend(), nullptr, nullptr);
}

/// Sets the live count, in stream order.
template <class Space>
void set_size(workspace<Space>& ws, const table& t, std::int64_t rows,
              detail::stream_of<Space> s = {}) {
  detail::set_size(ws.backend(), t.data(), rows, s.get());
}

/// Copies the live count to `*pinned`, in stream order and without waiting.
template <class Space, class Pointer>
void size_async(workspace<Space>& ws, const table& t, Pointer&& pinned,
                detail::stream_of<Space> s = {}) {
  detail::size_async(ws.backend(), t.data(), detail::as_integers(std::forward<Pointer>(pinned)),
                     s.get());
}

}  // namespace keepif
