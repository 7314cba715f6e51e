// A thread's place in its block, and sums over warps and blocks.
#pragma once

#include <cub/warp/warp_scan.cuh>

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

// A guess at whether another block was on this multiprocessor first.
__device__ inline bool shares_multiprocessor() {
  unsigned slot = 0;
  asm("mov.u32 %0, %%warpid;" : "=r"(slot));
  return slot >= warps;
}

// A word with its lowest `count` bits set: none below 0, and all from 32.
__device__ inline unsigned low_bits(int count) {
  return __funnelshift_lc(all_lanes, 0, max(count, 0));
}

// The set bits of a word that belong to lower lanes.
__device__ inline int lanes_before(unsigned bits) {
  return __popc(bits & ((1U << lane_index()) - 1));
}

// Every lane gets the sum.
__device__ inline int warp_sum(int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_add_sync(all_lanes, value);
#else
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
#endif
}

// The sum of the lower lanes' values.
__device__ inline int warp_sum_before(int value) {
  __shared__ cub::WarpScan<int>::TempStorage storage[warps];
  cub::WarpScan<int>(storage[warp_index()]).ExclusiveSum(value, value);
  return value;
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
  __shared__ int of_warp[warps];
  const int sum = warp_sum(__popc(bits));
  if (lane_index() == 0) of_warp[warp_index()] = sum;
  __syncthreads();
  const int found = lane_index() < warps ? of_warp[lane_index()] : 0;
  return {warp_sum(found), warp_sum(lane_index() < warp_index() ? found : 0)};
}

}  // namespace keepif::detail::gpu
