// Rivals that have CUB list row indices, and then move all columns in one kernel.
#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include <algorithm>
#include <type_traits>

#include "table.cuh"

namespace bench {

namespace {

// Copies row from[j] to row to[j], or to row j without `to`, for j below *rows.
struct transfer {
  column_set source;
  column_set target;
  const int* from;
  const int* to;
  const std::int64_t* rows;
};

// For eight columns of one type: a thread a row.
template <class T>
__global__ void move_eight(const __grid_constant__ transfer job) {
  for (std::int64_t j = thread_id(), rows = *job.rows; j < rows;
       j += std::int64_t{gridDim.x} * block) {
    const std::int64_t from = job.from[j];
    const std::int64_t to = job.to != nullptr ? job.to[j] : j;
    T values[8];
#pragma unroll
    for (int c = 0; c < 8; ++c) values[c] = reinterpret_cast<const T*>(job.source.data[c])[from];
#pragma unroll
    for (int c = 0; c < 8; ++c) reinterpret_cast<T*>(job.target.data[c])[to] = values[c];
  }
}

// For any columns: a block takes some rows of one column, as a run of words.
template <class Word>
__device__ void move_words(const transfer& job, int c, std::int64_t first, int rows) {
  const unsigned per_row = job.source.bytes[c] / sizeof(Word);
  const auto* __restrict__ in = reinterpret_cast<const Word*>(job.source.data[c]);
  auto* __restrict__ out = reinterpret_cast<Word*>(job.target.data[c]);
  const unsigned magic = 0x7fffffffU / per_row + 1;
  for (unsigned base = threadIdx.x; base < rows * per_row; base += 4 * block) {
    Word values[4];
    std::int64_t at[4];
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      const unsigned i = min(base + k * block, rows * per_row - 1);
      const unsigned row = __umulhi(2 * i, magic);
      const unsigned word = i - row * per_row;
      values[k] = in[std::int64_t{job.from[first + row]} * per_row + word];
      at[k] = (job.to != nullptr ? job.to[first + row] : first + row) * per_row + word;
    }
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      if (base + k * block < rows * per_row) out[at[k]] = values[k];
    }
  }
}

__global__ void move_any(const __grid_constant__ transfer job, int rows_per_block) {
  const int c = static_cast<int>(blockIdx.x % job.source.count);
  const std::int64_t stride = std::int64_t{gridDim.x} / job.source.count * rows_per_block;
  const int bytes = job.source.bytes[c];
  for (std::int64_t first = std::int64_t{blockIdx.x} / job.source.count * rows_per_block,
                    total = *job.rows;
       first < total; first += stride) {
    const int rows = static_cast<int>(min(total - first, std::int64_t{rows_per_block}));
    if (bytes % 16 == 0) {
      move_words<uint4>(job, c, first, rows);
    } else if (bytes % 8 == 0) {
      move_words<uint2>(job, c, first, rows);
    } else if (bytes % 4 == 0) {
      move_words<unsigned>(job, c, first, rows);
    } else if (bytes % 2 == 0) {
      move_words<unsigned short>(job, c, first, rows);
    } else {
      move_words<unsigned char>(job, c, first, rows);
    }
  }
}

// `expected` sizes the grid.
void move_rows(const gpu_table& t, const transfer& job, std::int64_t expected) {
  if (t.job.columns->is(8, 4) || t.job.columns->is(8, 8)) {
    const auto kernel = t.columns.bytes[0] == 4 ? move_eight<float> : move_eight<double>;
    kernel<<<blocks_for(expected), block, 0, t.stream>>>(job);
    return;
  }
  const int widest = *std::max_element(t.columns.bytes, t.columns.bytes + t.columns.count);
  const int rows_per_block = expected > 200'000 || widest <= 4 ? 1024 : std::max(32, 4096 / widest);
  move_any<<<(expected / rows_per_block + 1) * t.columns.count, block, 0, t.stream>>>(
      job, rows_per_block);
}

struct not_positive {
  template <class Key>
  __device__ bool operator()(Key key) const {
    return !(key > 0);
  }
};

__device__ int dropped_before(const int* dropped, int count, int row) {
  int low = 0;
  while (low < count) {
    const int middle = (low + count) / 2;
    if (dropped[middle] < row) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

// From the list of dropped rows, finds the holes and the kept rows that fill them. Eight columns
// of T are moved at once; otherwise the rows are listed in `fillers`.
template <class T>
__global__ void find_fillers(const __grid_constant__ column_set columns, int rows,
                             const int* dropped, const std::int64_t* dropped_count, int* fillers,
                             std::int64_t* holes, std::int64_t* count) {
  const int gone = static_cast<int>(*dropped_count);
  const int kept = rows - gone;
  const int below = dropped_before(dropped, gone, kept);
  if (thread_id() == 0) {
    *holes = below;
    *count = kept;
  }
  for (std::int64_t i = kept + thread_id(); i < rows; i += std::int64_t{gridDim.x} * block) {
    const int before = dropped_before(dropped + below, gone - below, static_cast<int>(i));
    if (below + before < gone && dropped[below + before] == i) continue;
    const std::int64_t j = i - kept - before;
    if constexpr (std::is_void_v<T>) {
      fillers[j] = static_cast<int>(i);
    } else {
      T values[8];
#pragma unroll
      for (int c = 0; c < 8; ++c) values[c] = reinterpret_cast<const T*>(columns.data[c])[i];
#pragma unroll
      for (int c = 0; c < 8; ++c) reinterpret_cast<T*>(columns.data[c])[dropped[j]] = values[c];
    }
  }
}

template <class Predicate>
std::function<void()> list_rows(gpu_table& t, std::int64_t& scratch, Predicate predicate,
                                std::int64_t* count) {
  std::function<void()> run;
  with_key_type(*t.job.columns, [&](auto type) {
    run = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
      const thrust::counting_iterator<int> rows(0);
      auto* key = static_cast<decltype(type)*>(t.key);
      return cub::DeviceSelect::FlaggedIf(memory, size, rows, key, t.indices, count, t.rows,
                                          predicate, t.stream);
    });
  });
  return run;
}

void add_gather(method_list& methods, gpu_table& t) {
  std::int64_t scratch = 0;
  const auto list = list_rows(t, scratch, positive{}, t.count);
  if (t.job.action == verb::indices)
    return methods.push_back({"cub select", role::stock, scratch, list});
  methods.push_back({"cub indices + gather, second buffer",
                     role::rival,
                     scratch + t.job.rows * 4 + t.table_bytes(),
                     [=, &t] {
                       list();
                       move_rows(t, {t.columns, t.second, t.indices, nullptr, t.count}, t.kept);
                     },
                     {place::second}});
}

void add_hole_fill(method_list& methods, gpu_table& t) {
  std::int64_t scratch = t.job.rows * 4;
  const auto list = list_rows(t, scratch, not_positive{}, t.counts);
  int* fillers = t.allocate<int>(t.rows);
  const auto kernel = t.job.columns->is(8, 4)   ? find_fillers<float>
                      : t.job.columns->is(8, 8) ? find_fillers<double>
                                                : find_fillers<void>;
  methods.push_back({"cub hole fill",
                     role::rival,
                     scratch,
                     [=, &t] {
                       list();
                       kernel<<<std::min(blocks_for(t.rows - t.kept), 2048U), block, 0, t.stream>>>(
                           t.columns, t.rows, t.indices, t.counts, fillers, t.counts + 1, t.count);
                       if (kernel == find_fillers<void>)
                         move_rows(t, {t.columns, t.columns, fillers, t.indices, t.counts + 1},
                                   t.holes);
                     },
                     {place::table, place::nowhere, true}});
}

__global__ void make_sort_keys(const int* labels, int rows, std::uint8_t* keys) {
  if (thread_id() < rows) keys[thread_id()] = static_cast<std::uint8_t>(labels[thread_id()] + 1);
}

// The count is where the sorted keys stop being zero.
__global__ void find_count(const std::uint8_t* sorted, int rows, std::int64_t* count) {
  const std::int64_t i = thread_id();
  if (i <= rows && (i == 0 || sorted[i - 1] == 0) && (i == rows || sorted[i] != 0)) *count = i;
}

__global__ void count_up(int* values, int rows, std::int64_t* total) {
  if (thread_id() < rows) values[thread_id()] = static_cast<int>(thread_id());
  *total = rows;
}

// Sorts the indices by one bit, or for split by the label, and gathers. Compact leaves its result
// in the second buffer; the other verbs copy back what belongs in the table.
void add_radix_sort(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  auto* keys = t.allocate<std::uint8_t>(t.rows);
  auto* sorted = t.allocate<std::uint8_t>(t.rows);
  int* numbers = t.allocate<int>(t.rows);
  auto* total = t.allocate<std::int64_t>(1);
  count_up<<<blocks_for(t.rows), block, 0, t.stream>>>(numbers, t.rows, total);
  std::int64_t scratch = t.job.rows * 10 + t.table_bytes();
  const auto sort = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DeviceRadixSort::SortPairs(memory, size, keys, sorted, numbers, t.indices, t.rows,
                                           0, action == verb::split ? 4 : 1, t.stream);
  });
  const bool compacts = action == verb::compact;
  const outcome result =
      compacts ? outcome{place::second}
               : outcome{place::table, action == verb::partition ? place::table : place::second};
  methods.push_back(
      {compacts ? "cub radix sort + gather" : "cub radix sort + gather + copy back", role::rival,
       scratch,
       [=, &t] {
         if (action == verb::split) {
           make_sort_keys<<<blocks_for(t.rows), block, 0, t.stream>>>(t.labels, t.rows, keys);
         } else {
           mark_rows(t, keys, false);
         }
         sort();
         find_count<<<blocks_for(t.rows), block, 0, t.stream>>>(sorted, t.rows, t.count);
         move_rows(t, {t.columns, t.second, t.indices, nullptr, compacts ? t.count : total},
                   compacts ? t.kept : t.rows);
         if (!compacts)
           copy_columns(t, t.second, t.columns, action == verb::partition ? t.rows : t.kept);
       },
       result});
}

}  // namespace

void add_index_rivals(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  if (action == verb::compact || action == verb::indices) add_gather(methods, t);
  if (action == verb::unordered) add_hole_fill(methods, t);
  if (action == verb::compact || action == verb::partition || action == verb::extract ||
      action == verb::split) {
    add_radix_sort(methods, t);
  }
}

}  // namespace bench
