// What the threads of a block do together.
#pragma once

#include <cub/warp/warp_scan.cuh>
#include <cuda/cmath>

#include <keepif/detail/cuda/arch/memory.cuh>
#include <keepif/detail/cuda/arch/warp.cuh>
#include <keepif/detail/cuda/tuning.hpp>

namespace keepif::detail::gpu {

using cuda::ceil_div;
using cuda::round_up;

struct bit_count {
  int total;
  int before_warp;
};

template <int Threads>
struct block {
  static constexpr int threads = Threads;
  static constexpr int warps = Threads / warp_size;

  // The leader speaks for its block. It is in the last warp, which has the least else to do.
  __device__ static bool is_leader() { return thread_index() == threads - warp_size; }

  // After a barrier, puts all that the block has read and written before the leader's later stores.
  __device__ static void release() {
    if (is_leader()) release_fence();
  }

  // A guess at whether another block was on this multiprocessor first.
  __device__ static bool shares_multiprocessor() { return warp_slot() >= warps; }

  // The sum of the lower lanes' values.
  template <class T>
  __device__ static T warp_sum_before(T value) {
    __shared__ typename cub::WarpScan<T>::TempStorage storage[warps];
    cub::WarpScan<T>(storage[warp_index()]).ExclusiveSum(value, value);
    return value;
  }

  // Counts the set bits of all threads. A barrier must separate two calls.
  __device__ static bit_count count_bits(mask_word bits) {
    __shared__ int of_warp[warps];
    const int sum = warp_sum(popcount(bits));
    if (lane_index() == 0) of_warp[warp_index()] = sum;
    __syncthreads();
    const int found = lane_index() < warps ? of_warp[lane_index()] : 0;
    return {warp_sum(found), warp_sum(lane_index() < warp_index() ? found : 0)};
  }

  // A warp's part of some rows: adjacent words of them, in each of which a lane has one row.
  struct warp_rows {
    int words;
    int first;
    int of_lane;  // this lane's rows that exist; may be below zero

    __device__ explicit warp_rows(int rows)
        : words(ceil_div(rows, threads)),
          first(warp_index() * words * word_bits),
          of_lane(min(words, (rows - first - lane_index() + word_bits - 1) >>
                                 countr_zero(unsigned{word_bits}))) {}

    [[nodiscard]] __device__ int row(int word) const {
      return first + word * word_bits + lane_index();
    }
  };
};

// The block of the kernels that move tiles.
using mover = block<tuning.move.threads>;

}  // namespace keepif::detail::gpu
