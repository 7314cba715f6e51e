// The tests that keepif and its rivals apply to a key. All keep the same rows.
#pragma once

#include <cstdint>

#include "cell.hpp"

namespace bench {

struct positive {
  template <class Key>
  BENCH_HOST_DEVICE bool operator()(Key key) const {
    return key > 0;
  }
};

// Holds 40 doubles at once, as a small solver would. Each has the sign of the key.
struct heavy_positive {
  BENCH_HOST_DEVICE bool operator()(float key) const {
    constexpr int size = 40;
    double state[size];
    for (int i = 0; i < size; ++i) state[i] = key * (i + 1.0);
#ifdef __CUDA_ARCH__
#pragma unroll 1  // unrolled, the steps could be reordered to hold fewer values
#endif
    for (int step = 0; step < 4; ++step) {
      const double first = state[0];
      for (int i = 0; i < size - 1; ++i) state[i] += 0.25 * state[i + 1];
      state[size - 1] += 0.25 * first;
    }
    double sum = 0;
    for (const double value : state) sum += value;
    return sum > 0;
  }
};

// For keep_rows.
template <class Key>
struct positive_at {
  const Key* key;
  BENCH_HOST_DEVICE bool operator()(std::int64_t row) const { return key[row] > 0; }
};

// For split.
struct label_at {
  const int* labels;
  BENCH_HOST_DEVICE int operator()(std::int64_t row) const { return labels[row]; }
};

}  // namespace bench
