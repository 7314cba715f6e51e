// Rivals that have CUB list row indices, and then move all columns in one kernel.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include <algorithm>
#include <type_traits>

#include "table.cuh"

namespace bench {

namespace {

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
__global__ void find_fillers(const __grid_constant__ first_columns columns, int rows,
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

template <class Tested, class Predicate>
std::function<void()> list_rows(gpu_table& t, std::int64_t& scratch, const Tested* tested,
                                Predicate predicate, std::int64_t* count) {
  return with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DeviceSelect::FlaggedIf(memory, size, thrust::counting_iterator<int>(0), tested,
                                        t.indices, count, t.rows, predicate, t.stream);
  });
}

template <class Tested, class Predicate>
void add_gather(method_list& methods, gpu_table& t, const Tested* tested, Predicate keeps) {
  constexpr bool fused = std::is_same_v<Predicate, heavy_positive>;
  const std::string suffix = fused ? ", fused" : "";
  std::int64_t scratch = 0;
  const auto list = list_rows(t, scratch, tested, keeps, t.count);
  if (t.job.action == verb::indices) {
    methods.push_back({"cub select" + suffix, role::stock, scratch, list});
  } else {
    methods.push_back({"cub indices + gather, second buffer" + suffix,
                       role::rival,
                       scratch + t.job.rows * 4 + t.table_bytes(),
                       [=, &t] {
                         list();
                         move_rows(t, t.second, {t.indices, nullptr, t.count}, t.kept);
                       },
                       {place::second}});
  }
  methods.back().fused = fused;
}

const std::int64_t* row_count_on_device(gpu_table& t) {
  auto* rows = t.allocate<std::int64_t>(1);
  ok(cudaMemcpyAsync(rows, &t.job.rows, sizeof *rows, cudaMemcpyHostToDevice, t.stream));
  return rows;
}

// CUB lists the dropped rows in reverse, and this rival is allowed to leave them so.
template <class Tested>
void add_index_partition(method_list& methods, gpu_table& t, const Tested* tested) {
  std::int64_t scratch = t.job.rows * 4 + t.table_bytes();
  const auto list = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DevicePartition::Flagged(memory, size, thrust::counting_iterator<int>(0),
                                         thrust::make_transform_iterator(tested, positive{}),
                                         t.indices, t.count, t.rows, t.stream);
  });
  const std::int64_t* total = row_count_on_device(t);
  const bool both_sides = t.job.action == verb::partition;
  methods.push_back({"cub indices + gather + copy back, reversed",
                     role::rival,
                     scratch,
                     [=, &t] {
                       list();
                       move_rows(t, t.second, {t.indices, nullptr, total}, t.rows);
                       copy_columns(t, t.second, t.columns, both_sides ? t.rows : t.kept);
                     },
                     {place::table, both_sides ? place::table : place::second, false, true}});
}

template <class Tested>
void add_hole_fill(method_list& methods, gpu_table& t, const Tested* tested) {
  std::int64_t scratch = t.job.rows * 4;
  const auto list = list_rows(t, scratch, tested, not_positive{}, t.counts);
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
                           t.columns.first(), t.rows, t.indices, t.counts, fillers, t.counts + 1,
                           t.count);
                       if (kernel == find_fillers<void>)
                         move_rows(t, t.columns, {fillers, t.indices, t.counts + 1}, t.holes);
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

__global__ void count_up(int* values, int rows) {
  if (thread_id() < rows) values[thread_id()] = static_cast<int>(thread_id());
}

// Sorts the indices by one bit, or for split by the label, and gathers. Compact leaves its result
// in the second buffer; the other verbs copy back what belongs in the table.
void add_radix_sort(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  auto* keys = t.allocate<std::uint8_t>(t.rows);
  auto* sorted = t.allocate<std::uint8_t>(t.rows);
  int* numbers = t.allocate<int>(t.rows);
  count_up<<<blocks_for(t.rows), block, 0, t.stream>>>(numbers, t.rows);
  const std::int64_t* total = row_count_on_device(t);
  // One column that is as wide as an index is sorted itself.
  const bool gathers = !t.job.columns->is(1, 4);
  int* in = gathers ? numbers : reinterpret_cast<int*>(t.columns.data[0]);
  int* out = gathers ? t.indices : reinterpret_cast<int*>(t.second.data[0]);
  std::int64_t scratch = t.job.rows * 10 + t.table_bytes();
  const auto sort = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DeviceRadixSort::SortPairs(memory, size, keys, sorted, in, out, t.rows, 0,
                                           action == verb::split ? 4 : 1, t.stream);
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
         if (gathers)
           move_rows(t, t.second, {t.indices, nullptr, compacts ? t.count : total},
                     compacts ? t.kept : t.rows);
         if (!compacts)
           copy_columns(t, t.second, t.columns, action == verb::partition ? t.rows : t.kept);
       },
       result});
}

}  // namespace

void add_index_rivals(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  const bool two_sided = action == verb::partition || action == verb::extract;
  const bool gathers = t.job.only_keeps() || action == verb::indices;
  with_tested(t, [&](const auto* tested) {
    if (gathers) add_gather(methods, t, tested, positive{});
    if (two_sided) add_index_partition(methods, t, tested);
    if (action == verb::unordered) add_hole_fill(methods, t, tested);
  });
  if (gathers && t.job.by == selector::heavy && action != verb::update)
    add_gather(methods, t, static_cast<const float*>(t.key), heavy_positive{});
  if (two_sided || action == verb::compact || action == verb::split) add_radix_sort(methods, t);
}

}  // namespace bench
