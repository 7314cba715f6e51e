// Plain kernels: the yardsticks, and the steps that several rivals share.
#include <algorithm>

#include "table.cuh"

namespace bench {

namespace {

struct copy_job {
  column_set from;
  column_set to;
  std::int64_t rows;
  unsigned block_end[max_columns];  // blocks are dealt to columns in proportion to their width
};

__host__ __device__ std::int64_t vectors_in(std::int64_t rows, int bytes) {
  return (rows * bytes + 31) / 16;
}

// In aligned vectors of 16 bytes, so it may copy a few bytes around the rows; columns are padded.
__global__ void copy_kernel(const __grid_constant__ copy_job job) {
  int c = 0;
  while (blockIdx.x >= job.block_end[c]) ++c;
  const std::int64_t i = thread_id() - (c == 0 ? 0 : std::int64_t{job.block_end[c - 1]} * block);
  if (i >= vectors_in(job.rows, job.from.bytes[c])) return;
  const std::uintptr_t skew = reinterpret_cast<std::uintptr_t>(job.from.data[c]) % 16;
  reinterpret_cast<uint4*>(job.to.data[c] - skew)[i] =
      reinterpret_cast<const uint4*>(job.from.data[c] - skew)[i];
}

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
__global__ void update_kernel(const __grid_constant__ column_set columns, int rows) {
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

}  // namespace

void copy_columns(const gpu_table& t, const column_set& from, const column_set& to,
                  std::int64_t rows) {
  copy_job job{from, to, rows, {}};
  unsigned blocks = 0;
  for (int c = 0; c < from.count; ++c)
    job.block_end[c] = blocks += blocks_for(vectors_in(rows, from.bytes[c]));
  copy_kernel<<<blocks, block, 0, t.stream>>>(job);
}

void mark_rows(const gpu_table& t, std::uint8_t* flags, bool kept) {
  with_key_type(*t.job.columns, [&](auto type) {
    mark_kernel<<<blocks_for(t.rows / 4), block, 0, t.stream>>>(static_cast<decltype(type)*>(t.key),
                                                                t.rows, flags, kept);
  });
}

void update_rows(const gpu_table& t) {
  const dim3 grid(blocks_for(t.job.rows * t.columns.bytes[0] / 16 + 1), t.columns.count - 1);
  const auto kernel = t.columns.bytes[0] == 4 ? update_kernel<float> : update_kernel<double>;
  kernel<<<grid, block, 0, t.stream>>>(t.columns, t.rows);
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
