// Shares work between OpenMP threads.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <exception>

#include "tuning.hpp"

namespace keepif::detail::cpu {

// The threads worth using on `bytes` of memory.
inline int threads_for(std::int64_t bytes) {
  if (bytes < tuning::min_parallel_bytes || omp_get_active_level() >= omp_get_max_active_levels()) {
    return 1;
  }
  return static_cast<int>(
      std::min<std::int64_t>(omp_get_max_threads(), bytes / tuning::min_thread_bytes));
}

// Calls body(i) for each i below `count`. If any call throws, one of the exceptions is rethrown.
template <class Body>
void for_each_index(int threads, std::int64_t count, Body body) {
  if (threads == 1) {
    for (std::int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  std::exception_ptr thrown;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::int64_t i = 0; i < count; ++i) {
    try {
      body(i);
    } catch (...) {
#pragma omp critical(keepif_exception)
      thrown = std::current_exception();
    }
  }
  if (thrown) std::rethrow_exception(thrown);
}

// [0, size) in up to `parts` ranges that start at whole batches.
struct ranges {
  std::int64_t size;
  std::int64_t each;

  ranges(std::int64_t total, int parts)
      : size(total), each((total / parts / tuning::batch_rows + 1) * tuning::batch_rows) {}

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

// Calls body(first, rows) on each batch of [first, last).
template <class Body>
void for_each_batch(std::int64_t first, std::int64_t last, Body body) {
  for (; first < last; first += tuning::batch_rows) {
    body(first, static_cast<int>(std::min<std::int64_t>(tuning::batch_rows, last - first)));
  }
}

}  // namespace keepif::detail::cpu
