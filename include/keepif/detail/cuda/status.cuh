// What tiles tell each other: how many rows they keep, and how many of their strips they have read.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/block.cuh>
#include <keepif/detail/cuda/protocol.cuh>

namespace keepif::detail::gpu {

// One word, so that one load sees all of it: tag (16 bits), strips loaded (7), whether `rows`
// includes all earlier tiles (1), rows kept (40).
struct status {
  std::uint64_t word;

  __device__ static status make(std::uint32_t tag, bool inclusive, std::int64_t rows) {
    return {std::uint64_t{tag} << 48 | std::uint64_t{inclusive} << 40 |
            static_cast<std::uint64_t>(rows)};
  }

  [[nodiscard]] __device__ status having_loaded(int strips) const {
    return {word | static_cast<std::uint64_t>(strips) << 41};
  }

  [[nodiscard]] __device__ std::uint32_t tag() const { return word >> 48; }
  [[nodiscard]] __device__ int loaded() const { return static_cast<int>(word >> 41 & 127); }
  [[nodiscard]] __device__ bool inclusive() const { return (word >> 40 & 1) != 0; }
  [[nodiscard]] __device__ std::int64_t rows() const {
    return static_cast<std::int64_t>(word & ((std::uint64_t{1} << 40) - 1));
  }
};

// The status words of one launch.
struct status_board {
  std::uint64_t* words;
  std::uint32_t tag;

  // Each group is transposed, which keeps neighbours status_stride words apart and wastes none.
  [[nodiscard]] __device__ std::uint64_t& slot(std::uint32_t tile) const {
    const std::uint32_t within = tile % status_group;
    return words[tile - within + within % max_grid * tuning::status_stride + within / max_grid];
  }

  // Only the leader posts. It must have run release_fence since the loads that the word reports.
  __device__ void post(std::uint32_t tile, status value) const {
    may_stall();
    atomic(slot(tile)).store(value.word, cuda::memory_order_relaxed);
  }

  // The acquire keeps the caller's later stores behind the loads that the word reports.
  [[nodiscard]] __device__ status read(std::uint32_t tile) const {
    return {atomic(slot(tile)).load(cuda::memory_order_acquire)};
  }

  [[nodiscard]] __device__ int loaded(std::uint32_t tile) const {
    const status seen = read(tile);
    return seen.tag() == tag ? seen.loaded() : 0;
  }
};

inline constexpr int look_back_window = tuning::look_back_warps * 32;

// Decoupled look-back: the rows kept by all tiles before `tile`. Every thread of the block calls
// it. On return the block has acquired the first post of each of the last look_back_window tiles.
__device__ inline std::int64_t look_back(const status_board& board, std::uint32_t tile) {
  struct partial {
    std::int64_t rows;
    bool complete;
  };
  __shared__ partial partials[tuning::look_back_warps];

  std::int64_t total = 0;
  for (std::uint32_t end = tile;; end -= look_back_window) {
    if (thread_index() < look_back_window) {
      status seen = status::make(board.tag, true, 0);
      if (threadIdx.x < end) {
        do {
          seen = board.read(end - 1 - threadIdx.x);
        } while (seen.tag() != board.tag);
      }
      const unsigned inclusive = __ballot_sync(all_lanes, seen.inclusive());
      const int nearest = inclusive != 0 ? __ffs(static_cast<int>(inclusive)) - 1 : 32;
      const int own = warp_sum(lane_index() < nearest ? static_cast<int>(seen.rows()) : 0);
      const std::int64_t earlier = __shfl_sync(all_lanes, seen.rows(), nearest);
      if (lane_index() == 0) {
        partials[warp_index()] = {inclusive != 0 ? earlier + own : own, inclusive != 0};
      }
    }
    __syncthreads();
    bool complete = false;
#pragma unroll
    for (const partial& part : partials) {
      total += complete ? 0 : part.rows;
      complete = complete | part.complete;
    }
    if (complete) return total;
    __syncthreads();  // before the next round overwrites `partials`
  }
}

}  // namespace keepif::detail::gpu
