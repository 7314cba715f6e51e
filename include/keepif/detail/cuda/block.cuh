// A thread's place in its block, and sums over warps and blocks.
#pragma once

#include <cub/warp/warp_reduce.cuh>

#include <cstdint>

#include <keepif/detail/cuda/args.hpp>

namespace keepif::detail::gpu {

inline constexpr unsigned all_lanes = 0xffffffffU;

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % 32); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / 32); }

// The leader publishes for its block. It is in the last warp, which has the least else to do.
__device__ inline bool in_leading_warp() { return warp_index() == warps - 1; }
__device__ inline bool is_leader() { return thread_index() == threads - 32; }

// The set bits of a word that belong to lower lanes.
__device__ inline int lanes_before(unsigned bits) {
  return __popc(bits & ((1U << lane_index()) - 1));
}

// The sum is valid in lane 0.
__device__ inline int warp_sum(int value) {
  __shared__ cub::WarpReduce<int>::TempStorage storage[warps];
  return cub::WarpReduce<int>(storage[warp_index()]).Sum(value);
}

// A warp's part of a tile: adjacent words of 32 rows, in which each lane has one row.
struct warp_share {
  int words;
  int first;        // row
  int thread_rows;  // this thread's rows that exist; may be below zero

  __device__ explicit warp_share(int rows)
      : words(static_cast<int>(divide_up<unsigned>(rows, threads))),
        first(warp_index() * words * 32),
        thread_rows(min(words, (rows - first - lane_index() + 31) >> 5)) {}

  [[nodiscard]] __device__ int row(int word) const { return first + word * 32 + lane_index(); }

  // Lane j gets the warp's j-th word of a tile's mask.
  [[nodiscard]] __device__ unsigned load_word(const std::uint32_t* mask, int rows) const {
    const int word = first / 32 + lane_index();
    return lane_index() < words && word * 32 < rows ? mask[word] : 0;
  }
};

__device__ inline int rows_in_tile(std::int64_t first, std::int64_t end, int rows_per_tile) {
  return static_cast<int>(min(end - first, std::int64_t{rows_per_tile}));
}

struct tile_count {
  int total;
  int before_warp;
};

// Counts the set bits of all threads. Every thread of the block calls it, and a barrier must
// separate two calls.
__device__ inline tile_count count_bits(unsigned bits) {
  __shared__ __align__(16) int of_warp[warps];
  const int sum = warp_sum(__popc(bits));
  if (lane_index() == 0) of_warp[warp_index()] = sum;
  __syncthreads();
  tile_count count{};
#pragma unroll
  for (int w = 0; w < warps; ++w) {
    if (w == warp_index()) count.before_warp = count.total;
    count.total += of_warp[w];
  }
  return count;
}

}  // namespace keepif::detail::gpu
