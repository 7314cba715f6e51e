// Shares work between OpenMP threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>

#include "tuning.hpp"

namespace keepif::detail::cpu {

inline constexpr int max_threads = 256;

// The threads worth using on `bytes` of memory.
int threads_for(std::int64_t bytes);

void run_team(int threads, void (*body)(const void* state, int thread, int threads),
              const void* state);

// Calls body(thread, threads) on each of up to `threads` threads. It must not throw. Any of them
// may be slow to start, so the others should be able to do its work.
template <class Body>
void run_team(int threads, const Body& body) {
  if (threads == 1) return body(0, 1);
  const auto erased = [](const void* state, int thread, int team) {
    (*static_cast<const Body*>(state))(thread, team);
  };
  run_team(threads, erased, &body);
}

// Calls body(i) for each i below `count`; on one thread, in order. If any call throws, the first
// exception is rethrown.
template <class Body>
void for_each_index(int threads, std::int64_t count, Body body) {
  if (threads == 1) {
    for (std::int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr thrown;
  run_team(threads, [&](int /*thread*/, int /*team*/) {
    try {
      for (std::int64_t i = next++; i < count; i = next++) body(i);
    } catch (...) {
      if (!failed.test_and_set()) thrown = std::current_exception();
    }
  });
  if (thrown) std::rethrow_exception(thrown);
}

// [0, size) in up to `parts` ranges that start at whole chunks.
struct ranges {
  std::int64_t size;
  std::int64_t each;

  ranges(std::int64_t total, int parts)
      : size(total), each((total / parts / tuning::chunk_rows + 1) * tuning::chunk_rows) {}

  [[nodiscard]] std::int64_t count() const { return (size + each - 1) / each; }
  [[nodiscard]] std::int64_t first(std::int64_t i) const { return i * each; }
  [[nodiscard]] std::int64_t last(std::int64_t i) const { return std::min(size, (i + 1) * each); }
};

// Calls body(first, last) on one range of [0, size) for each thread.
template <class Body>
void for_each_range(int threads, std::int64_t size, Body body) {
  const ranges parts(size, threads);
  for_each_index(threads, parts.count(),
                 [&](std::int64_t i) { body(parts.first(i), parts.last(i)); });
}

// Calls body(first, rows) on each chunk of [first, last).
template <class Body>
void for_each_chunk(std::int64_t first, std::int64_t last, Body body) {
  for (; first < last; first += tuning::chunk_rows) {
    body(first, static_cast<int>(std::min<std::int64_t>(tuning::chunk_rows, last - first)));
  }
}

// A memcpy on as many threads as it is worth.
void copy_bytes(char* to, const char* from, std::int64_t bytes);

}  // namespace keepif::detail::cpu
