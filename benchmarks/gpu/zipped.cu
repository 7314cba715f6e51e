// CUB's public interface on all columns at once.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_select.cuh>

#include "zip.cuh"

namespace bench {

namespace {

// CUB writes its count while other blocks may still read the live one, so it has a copy of it.
struct is_live_and_kept {
  const float* key;
  const std::int64_t* live;

  __device__ bool operator()(int row) const { return row < *live && key[row] > 0; }
};

// The two ways to use CUB when only the device knows the count.
template <class Rows>
void add_unknown_count(method_list& methods, gpu_table& t, Rows rows,
                       const std::function<void()>& select, std::int64_t select_scratch) {
  std::int64_t* pinned = nullptr;
  ok(cudaMallocHost(&pinned, sizeof *pinned));
  const std::shared_ptr<void> host_count(pinned, cudaFreeHost);
  methods.push_back({"cub select, count read back",
                     role::stock,
                     select_scratch,
                     [=, &t] {
                       select();
                       ok(cudaMemcpyAsync(host_count.get(), t.count, sizeof *t.count,
                                          cudaMemcpyDeviceToHost, t.stream));
                       ok(cudaStreamSynchronize(t.stream));
                     },
                     {},
                     false});

  auto* live = t.allocate<std::int64_t>(1);
  ok(cudaMemcpy(live, &t.job.rows, sizeof *live, cudaMemcpyHostToDevice));
  const auto flags = thrust::make_transform_iterator(
      thrust::counting_iterator<int>(0), is_live_and_kept{static_cast<const float*>(t.key), live});
  std::int64_t scratch = 0;
  const auto masked = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DeviceSelect::Flagged(memory, size, rows, flags, t.count,
                                      static_cast<int>(t.job.capacity), t.stream);
  });
  if (t.job.capacity <= 100 * t.job.rows)
    methods.push_back({"cub select over the capacity", role::stock, scratch, masked});
}

void add_heavy_select(method_list& methods, gpu_table& t, float* column) {
  std::int64_t scratch = 0;
  const auto select = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DeviceSelect::If(memory, size, column, t.count, t.rows, heavy_positive{}, t.stream);
  });
  methods.push_back({"cub select, zipped, fused", role::stock, scratch, select});
  methods.back().fused = true;
}

template <class Row>
void add_for(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  const auto rows = Row::rows(t.columns);
  const auto second = Row::rows(t.second);

  if (action == verb::partition || action == verb::extract) {
    std::int64_t scratch = t.table_bytes();
    const auto partition = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
      return cub::DevicePartition::If(memory, size, rows, second, t.count, t.rows, row_is<true>{},
                                      t.stream);
    });
    const bool both_sides = action == verb::partition;
    methods.push_back({"cub partition + copy back, reversed",
                       role::rival,
                       scratch,
                       [=, &t] {
                         partition();
                         copy_columns(t, t.second, t.columns, both_sides ? t.rows : t.kept);
                       },
                       {place::table, both_sides ? place::table : place::second, false, true}});
  }
  if (!t.job.only_keeps()) return;

  std::int64_t scratch = 0;
  const auto select = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DeviceSelect::If(memory, size, rows, t.count, t.rows, row_is<true>{}, t.stream);
  });
  methods.push_back({"cub select, zipped", role::stock, scratch, select});
  if constexpr (std::is_same_v<Row, row_of<float>>) {
    if (t.job.by == selector::heavy) add_heavy_select(methods, t, rows);
  }
  if (action != verb::compact) return;
  if constexpr (std::is_same_v<Row, eight<float>>) {
    if (t.job.capacity > t.job.rows) add_unknown_count(methods, t, rows, select, scratch);
  }
  scratch = t.table_bytes();
  const auto copy_if = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return cub::DeviceSelect::If(memory, size, rows, second, t.count, t.rows, row_is<true>{},
                                 t.stream);
  });
  methods.push_back({"cub select, second buffer", role::rival, scratch, copy_if, {place::second}});
}

template <class... Rows>
void add_for_any(method_list& methods, gpu_table& t) {
  const shape& columns = *t.job.columns;
  ((Rows::fits(columns) ? add_for<Rows>(methods, t) : void()), ...);
  if (!(Rows::fits(columns) || ...) && t.columns.count > 1)
    add_unbuilt(methods, "cub, zipped", "it is compiled for 8f, 8d and pic only");
}

}  // namespace

void add_zipped_rivals(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  if (action == verb::split || action == verb::append || action == verb::indices) return;
  add_for_any<eight<float>, eight<double>, row_of<float>, row_of<double>, row_of<std::uint8_t>,
              row_of<double, double, double, double, double, double, double, double, int, short>>(
      methods, t);
}

}  // namespace bench
