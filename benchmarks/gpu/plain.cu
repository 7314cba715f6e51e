// Plain kernels: the yardsticks, and the steps that several rivals share.
#include <algorithm>

#include "table.cuh"

namespace bench {

namespace {

__global__ void read_kernel(const uint4* data, std::int64_t vectors, int* sink) {
  unsigned bits = 0;
#pragma unroll 4
  for (std::int64_t i = thread_id(); i < vectors; i += std::int64_t{gridDim.x} * block) {
    const uint4 value = data[i];
    bits ^= value.x ^ value.y ^ value.z ^ value.w;
  }
  if (bits == 0x12345678) *sink = 1;  // so that the loads are not optimised away
}

template <class Key>
__global__ void mark_kernel(const Key* key, int rows, std::uint8_t* flags, bool kept) {
  const std::int64_t first = std::int64_t{blockIdx.x} * block * 4 + threadIdx.x;
#pragma unroll
  for (std::int64_t i = first; i < first + std::int64_t{block} * 4; i += block) {
    if (i < rows) flags[i] = (__ldg(key + i) > 0) == kept;
  }
}

template <class T>
__global__ void update_kernel(const __grid_constant__ first_columns columns, int rows) {
  constexpr int lanes = 16 / sizeof(T);
  struct alignas(16) vector {
    T lane[lanes];
  };
  T* column = reinterpret_cast<T*>(columns.data[blockIdx.y + 1]);
  const auto skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(column) % 16 / sizeof(T));
  if (thread_id() * lanes >= rows + skew) return;
  vector& at = reinterpret_cast<vector*>(column - skew)[thread_id()];
  vector values = at;
  for (T& value : values.lane) value = -value;
  at = values;
}

template <int Columns>
__global__ void heavy_kernel(const __grid_constant__ first_columns columns, int rows,
                             std::uint8_t* mask) {
  const std::int64_t i = thread_id();
  if (i >= rows) return;
  float values[Columns];
#pragma unroll
  for (int c = 0; c < Columns; ++c) values[c] = reinterpret_cast<const float*>(columns.data[c])[i];
#pragma unroll
  for (int c = 1; c < Columns; ++c) reinterpret_cast<float*>(columns.data[c])[i] = -values[c];
  mask[i] = heavy_positive{}(values[0]);
}

}  // namespace

void mark_rows(const gpu_table& t, std::uint8_t* flags, bool kept) {
  with_tested(t, [&](const auto* tested) {
    mark_kernel<<<blocks_for(t.rows / 4), block, 0, t.stream>>>(tested, t.rows, flags, kept);
  });
}

void prepare(const gpu_table& t) {
  const int updated = t.job.action == verb::update ? t.job.columns->updated_columns() : 1;
  if (t.job.by == selector::heavy) {
    const auto kernel = updated == 8 ? heavy_kernel<8> : heavy_kernel<1>;
    kernel<<<blocks_for(t.rows), block, 0, t.stream>>>(t.columns.first(), t.rows, t.mask);
    return;
  }
  const dim3 grid(blocks_for(t.job.rows * t.columns.bytes[0] / 16 + 1), updated - 1);
  const auto kernel = t.columns.bytes[0] == 4 ? update_kernel<float> : update_kernel<double>;
  kernel<<<grid, block, 0, t.stream>>>(t.columns.first(), t.rows);
}

void add_yardsticks(method_list& methods, gpu_table& t) {
  methods.push_back({"copy", role::yardstick, t.table_bytes(),
                     [&t] { copy_columns(t, t.columns, t.second, t.rows); }});
  if (t.job.columns->offset != 0 || (t.job.drops.dropped > 0 && t.job.drops.untouched == 0)) return;
  methods.push_back({"read the key", role::yardstick, 0, [&t] {
                       const std::int64_t vectors = t.job.rows * t.job.columns->key_bytes() / 16;
                       read_kernel<<<std::min(blocks_for(vectors), 1024U), block, 0, t.stream>>>(
                           static_cast<const uint4*>(t.key), vectors, t.indices);
                     }});
}

}  // namespace bench
