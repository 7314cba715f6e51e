// The CPU's side of portable.hpp.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>

#include <keepif/keepif.hpp>

#define ON_BACKEND
#define ON_BOTH

namespace example {

inline constexpr auto space = keepif::host;
inline keepif::host_space::stream_type stream() { return {}; }

inline bool announce_processor() {
  std::puts("Running on the CPU.");
  return true;
}

inline std::shared_ptr<void> allocate(std::size_t bytes) { return std::make_unique<char[]>(bytes); }
inline void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

template <class Body>
void for_each(const std::int64_t* count, Body body) {
  for (std::int64_t i = 0, rows = *count; i < rows; ++i) body(i);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it
inline void atomic_add(unsigned long long* total, unsigned long long amount) {
  __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

template <class Step>
void repeat(int times, Step step) {
  for (int i = 0; i < times; ++i) step();
}

}  // namespace example
