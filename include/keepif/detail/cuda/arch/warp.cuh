// What the lanes of a warp do together, and operations on a word of bits.
#pragma once

#include <cuda/ptx>
#include <cuda/std/bit>

#include <keepif/detail/cuda/arch/widths.hpp>

namespace keepif::detail::gpu {

inline constexpr mask_word all_lanes = ~mask_word{0};

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / warp_size); }
__device__ inline int block_index() { return static_cast<int>(blockIdx.x); }

// The warp's place on its multiprocessor.
__device__ inline int warp_slot() { return static_cast<int>(cuda::ptx::get_sreg_warpid()); }

// All lanes call these.
__device__ inline void sync_warp() { __syncwarp(); }
__device__ inline mask_word ballot(bool vote) { return __ballot_sync(all_lanes, vote); }
__device__ inline mask_word lanes_with(unsigned same) { return __match_any_sync(all_lanes, same); }

template <class T>
__device__ T from_lane(T value, int lane) {
  return __shfl_sync(all_lanes, value, lane);
}

__device__ inline int warp_sum(int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_add_sync(all_lanes, value);
#else
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(all_lanes, value, distance);
  }
  return value;
#endif
}

using cuda::std::countr_zero;
using cuda::std::popcount;

__device__ inline int floor_log2(int positive) {
  return cuda::std::bit_width(static_cast<unsigned>(positive)) - 1;
}

// The set bits of a word that belong to lower lanes.
__device__ inline int lanes_before(mask_word bits) {
  return popcount(bits & ((mask_word{1} << lane_index()) - 1));
}

// A word with its lowest `count` bits set: none below 0, and all from word_bits.
__device__ inline mask_word low_bits(int count) {
  return __funnelshift_lc(all_lanes, 0, max(count, 0));
}

// The word that starts at bit `shift % word_bits` of the pair.
__device__ inline mask_word shift_pair(mask_word low, mask_word high, int shift) {
  return __funnelshift_r(low, high, shift);
}

// For the four bytes of `keys`: a 1 in those that are in [low, low + span], modulo 256.
__device__ inline unsigned bytes_in_range(unsigned keys, std::uint8_t low, std::uint8_t span) {
  return __vsetleu4(__vsub4(keys, low * 0x01010101U), span * 0x01010101U);
}

}  // namespace keepif::detail::gpu
