// Particles drift between two absorbing walls. The same loop runs with keepif and with sort-by-key,
// and both results are checked against a plain loop. Its argument is the number of steps.
#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>

#include "portable.hpp"

#ifdef __CUDACC__
#include <thrust/execution_policy.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sort.h>
#endif

namespace {

using example::array;

constexpr std::int64_t capacity = 1'000'000;
constexpr std::int64_t first_count = 69'000;
constexpr int column_count = 8;  // x, y, z, their velocities, a weight and an id

using host_columns = std::array<std::vector<float>, column_count>;

struct columns {
  float* at[column_count];

  ON_BOTH void advance(std::int64_t i) const {
    for (int axis = 0; axis < 3; ++axis) at[axis][i] += at[axis + 3][i];
  }
  [[nodiscard]] ON_BOTH bool inside(std::int64_t i) const { return at[0][i] >= 0 && at[0][i] < 1; }
};

// About half of the particles reach a wall, whatever the number of steps.
host_columns starting_state(int steps) {
  host_columns state;
  for (int c = 0; c < column_count; ++c) {
    state[c].resize(capacity);
    for (std::int64_t i = 0; i < first_count; ++i) {
      const float random = example::uniform(i * column_count + c);
      state[c][i] = c >= 3 && c < 6 ? (2 * random - 1) / static_cast<float>(steps) : random;
    }
  }
  std::iota(state[7].begin(), state[7].end(), 0.0F);
  return state;
}

// Particles do not interact, so the plain loop follows one at a time.
host_columns plain_loop(int steps) {
  host_columns state = starting_state(steps);
  host_columns survivors;
  columns p{};
  for (int c = 0; c < column_count; ++c) p.at[c] = state[c].data();
  for (std::int64_t i = 0; i < first_count; ++i) {
    for (int step = 0; step < steps && p.inside(i); ++step) p.advance(i);
    for (int c = 0; c < column_count && p.inside(i); ++c) survivors[c].push_back(state[c][i]);
  }
  return survivors;
}

struct simulation {
  std::vector<array<float>> arrays;
  array<std::int64_t> count{std::vector{first_count}};
  columns p{};

  explicit simulation(int steps) {
    const host_columns state = starting_state(steps);
    for (int c = 0; c < column_count; ++c) p.at[c] = arrays.emplace_back(state[c]).data();
  }

  // Calls take(n) until all steps are taken, checks the result, and returns microseconds a step.
  template <class Take>
  double time(const char* name, int steps, const host_columns& expected, Take take) const {
    std::chrono::duration<double, std::micro> spent{};
    std::int64_t live = first_count;
    for (int done = 0; done < steps;) {
      const int batch = std::min(steps - done, std::max(steps / 5, 1));
      const auto start = std::chrono::steady_clock::now();
      take(batch);
      live = count.read(1)[0];
      spent += std::chrono::steady_clock::now() - start;
      done += batch;
      std::printf("  %-12s step %d of %d, %lld live\n", name, done, steps,
                  static_cast<long long>(live));
      std::fflush(stdout);
    }
    for (int c = 0; c < column_count; ++c)
      example::expect(arrays[c].read(live) == expected[c], name);
    return spent.count() / steps;
  }
};

#ifdef __CUDACC__
// Lends Thrust memory, so that the sort is not charged for cudaMalloc.
struct pool {
  using value_type = char;
  char* next;
  char* allocate(std::ptrdiff_t bytes) {
    return std::exchange(next, next + (bytes / 512 + 1) * 512);
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}
};

void sort_by_key(char* key, std::int64_t rows, const columns& p, char* scratch) {
  pool memory{scratch};
  thrust::stable_sort_by_key(thrust::cuda::par_nosync(memory).on(example::stream()), key,
                             key + rows,
                             thrust::make_zip_iterator(p.at[0], p.at[1], p.at[2], p.at[3], p.at[4],
                                                       p.at[5], p.at[6], p.at[7]));
}
#else
void sort_by_key(const char* key, std::int64_t rows, const columns& p, char* scratch) {
  auto* order = reinterpret_cast<int*>(scratch);
  auto* sorted = reinterpret_cast<float*>(order + rows);
  std::iota(order, order + rows, 0);
  std::stable_sort(order, order + rows, [&](int a, int b) { return key[a] < key[b]; });
  for (float* column : p.at) {
    std::transform(order, order + rows, sorted, [&](int row) { return column[row]; });
    std::copy_n(sorted, rows, column);
  }
}
#endif

double with_keepif(int steps, const host_columns& expected) {
  const simulation s(steps);
  const keepif::table t(capacity, s.count.data(),
                        std::vector<keepif::column>(s.arrays.begin(), s.arrays.end()));
  keepif::workspace ws(example::space, t);
  const auto advance = [p = s.p] ON_BACKEND(std::int64_t i) { p.advance(i); };
  const auto step = [&] {
    example::for_each(s.count.data(), advance);
    keepif::compact(ws, t, keepif::keep_if(s.p.at[0], keepif::between(0.0F, 1.0F)),
                    example::stream());
  };
  return s.time("keepif", steps, expected, [&](int batch) {
    example::repeat(batch, step);
    keepif::check(ws, example::stream());
  });
}

double with_sort(int steps, const host_columns& expected) {
  const simulation s(steps);
  const array<char> absorbed(capacity);
  const array<char> scratch(capacity * 80);
  const array<unsigned long long> total_absorbed(1);
  const auto advance = [p = s.p, key = absorbed.data(),
                        total = total_absorbed.data()] ON_BACKEND(std::int64_t i) {
    p.advance(i);
    key[i] = p.inside(i) ? 0 : 1;
    if (key[i] != 0) example::atomic_add(total, 1);
  };
  const array<std::int64_t> one(std::vector<std::int64_t>{1});
  const auto recount = [count = s.count.data(),
                        total = total_absorbed.data()] ON_BACKEND(std::int64_t) {
    *count = first_count - static_cast<std::int64_t>(*total);
  };
  return s.time("sort-by-key", steps, expected, [&](int batch) {
    for (int step = 0; step < batch; ++step) {
      const std::int64_t rows = s.count.read(1)[0];  // a sort needs its size on the host
      example::for_each(s.count.data(), advance);
      example::for_each(one.data(), recount);
      sort_by_key(absorbed.data(), rows, s.p, scratch.data());
    }
  });
}

void compare(int steps) {
  std::printf("%lld particles in %d arrays of %lld floats, between two absorbing walls.\n",
              static_cast<long long>(first_count), column_count, static_cast<long long>(capacity));
  const host_columns expected = plain_loop(steps);
  const double ours = with_keepif(steps, expected);
  const double sorted = with_sort(steps, expected);
  std::printf("Both results equal the plain loop's, bit for bit.\n");
  std::printf(
      "A step, advance included: keepif %.1f us, sort-by-key %.1f us (%.1f times as long).\n", ours,
      sorted, sorted / ours);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 5000, compare); }
