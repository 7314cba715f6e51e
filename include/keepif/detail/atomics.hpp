// Relaxed atomic operations for code that runs on either back end.
#pragma once

#include <atomic>

#include <keepif/detail/macros.hpp>

namespace keepif::detail {

template <class T>
KEEPIF_HOST_DEVICE T fetch_add(T* address, T amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(address, amount);
#else
  return std::atomic_ref(*address).fetch_add(amount, std::memory_order_relaxed);
#endif
}

// Stores `value` if there is a zero. Returns what is there afterwards.
template <class T>
KEEPIF_HOST_DEVICE T set_once(T* address, T value) {
  T found = 0;
#ifdef __CUDA_ARCH__
  found = atomicCAS(address, found, value);
#else
  std::atomic_ref(*address).compare_exchange_strong(found, value, std::memory_order_relaxed);
#endif
  return found == 0 ? value : found;
}

template <class T>
KEEPIF_HOST_DEVICE void store_relaxed(T* address, T value) {
#ifdef __CUDA_ARCH__
  *static_cast<volatile T*>(address) = value;
#else
  std::atomic_ref(*address).store(value, std::memory_order_relaxed);
#endif
}

}  // namespace keepif::detail
