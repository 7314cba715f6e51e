#pragma once

#include <cstdint>

#include <keepif/detail/failure.hpp>
#include <keepif/detail/macros.hpp>
#include <keepif/table.hpp>
#include <keepif/workspace.hpp>

namespace keepif {

namespace detail {

struct append_target {
  extent table;
  error_record* errors;
};

KEEPIF_API append_target make_append_target(backend* ws, const table_data& t);

// Unsigned, so that it wraps.
template <class T>
KEEPIF_HOST_DEVICE T fetch_add(void* address, T amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(static_cast<T*>(address), amount);
#else
  return __atomic_fetch_add(static_cast<T*>(address), amount, __ATOMIC_RELAXED);
#endif
}

template <class T>
KEEPIF_HOST_DEVICE void store_relaxed(T* address, T value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(address) = value;
#else
  __atomic_store_n(address, value, __ATOMIC_RELAXED);
#endif
}

}  // namespace detail

/// Lets your own kernel, or your own threads on the host, add rows to a table in no fixed order.
/// Pass it by value. It stays valid as long as the workspace and the table's count do.
class appender {
 public:
  template <class Space>
  appender(workspace<Space>& ws, const table& t)
      : target_(detail::make_append_target(ws.backend(), t.data())) {}

  /// Adds a row and returns its index, for you to fill in. If the table is full it returns -1, and
  /// the next `size` or `check` throws an error that gives the capacity needed.
  [[nodiscard]] KEEPIF_HOST_DEVICE std::int64_t claim() const {
    return target_.table.count.bytes == 8 ? claim_with<unsigned long long>()
                                          : claim_with<unsigned>();
  }

 private:
  template <class Count>
  [[nodiscard]] KEEPIF_HOST_DEVICE std::int64_t claim_with() const {
    const Count row = detail::fetch_add(target_.table.count.data, Count{1});
    if (row < static_cast<Count>(target_.table.capacity)) return static_cast<std::int64_t>(row);
    // Only claims past the capacity are taken back, so the count settles at the capacity.
    detail::fetch_add(target_.table.count.data, ~Count{0});
    detail::fetch_add(&target_.errors->rows_refused, 1ULL);
    detail::store_relaxed(&target_.errors->refusing_capacity, target_.table.capacity);
    detail::store_relaxed(&target_.errors->failed, 1);
    return -1;
  }

  detail::append_target target_;
};

}  // namespace keepif
