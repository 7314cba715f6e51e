// What tiles tell each other, and how a tile sums what the earlier ones keep.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/arch/schedule.cuh>
#include <keepif/detail/cuda/sync/block.cuh>
#include <keepif/detail/cuda/sync/state.hpp>
#include <keepif/table.hpp>

namespace keepif::detail::gpu {

// How far a tile has got. It is one word, so that one load sees all of it.
class status {
 public:
  // The tile has started, in the launch with this tag. A word with another tag says nothing.
  __device__ static status of_launch(std::uint32_t tag) { return {std::uint64_t{tag} << tag_at}; }
  // It keeps this many rows; if `inclusive`, together with all earlier tiles.
  [[nodiscard]] __device__ status keeping(std::int64_t rows, bool inclusive) const {
    return {word | std::uint64_t{inclusive} << inclusive_at | static_cast<std::uint64_t>(rows)};
  }
  // It has read this many strips, so those may be overwritten.
  [[nodiscard]] __device__ status having_loaded(int strips) const {
    return {word | static_cast<std::uint64_t>(strips) << loaded_at};
  }
  // It has also written them.
  [[nodiscard]] __device__ status having_stored() const {
    return {word | std::uint64_t{1} << stored_at};
  }

  [[nodiscard]] __device__ std::int64_t rows() const {
    return field<std::int64_t>(0, inclusive_at);
  }
  [[nodiscard]] __device__ bool inclusive() const { return field<bool>(inclusive_at, stored_at); }
  [[nodiscard]] __device__ bool stored() const { return field<bool>(stored_at, loaded_at); }
  [[nodiscard]] __device__ int loaded() const { return field<int>(loaded_at, tag_at); }
  [[nodiscard]] __device__ std::uint32_t tag() const { return word >> tag_at; }

  std::uint64_t word;

 private:
  static constexpr int inclusive_at = 39;
  static constexpr int stored_at = 40;
  static constexpr int loaded_at = 41;
  static constexpr int tag_at = 48;
  static_assert(max_capacity < std::int64_t{1} << inclusive_at);
  static_assert(max_strips < 1 << (tag_at - loaded_at));
  static_assert(last_tag < 1 << (64 - tag_at));

  template <class T>
  [[nodiscard]] __device__ T field(int first, int end) const {
    return static_cast<T>(word >> first & ((std::uint64_t{1} << (end - first)) - 1));
  }
};

// The status words of one band of a launch.
struct status_board {
  std::uint64_t* words;
  std::uint32_t tag;
  int bands = 1;
  int band = 0;

  [[nodiscard]] __device__ status started() const { return status::of_launch(tag); }

  // Each page is transposed, which keeps neighbours status_stride words apart and wastes none.
  [[nodiscard]] __device__ std::uint64_t& slot(std::uint32_t tile) const {
    const std::uint32_t item = tile * bands + band;
    const std::uint32_t within = item % status_page;
    return words[item - within + within % max_grid * tuning.status_stride + within / max_grid];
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

inline constexpr int look_back_window = tuning.look_back_warps * warp_size;

// Decoupled look-back: the rows kept by all tiles before `tile`. Every thread of the block calls
// it. On return the block has acquired the first post of each of the last look_back_window tiles.
__device__ inline std::int64_t look_back(const status_board& board, std::uint32_t tile) {
  struct partial {
    std::int64_t rows;
    bool complete;
  };
  __shared__ partial partials[tuning.look_back_warps];

  std::int64_t total = 0;
  for (std::uint32_t end = tile;; end -= look_back_window) {
    if (thread_index() < look_back_window) {
      status seen = board.started().keeping(0, true);
      if (threadIdx.x < end) {
        do {
          seen = board.read(end - 1 - threadIdx.x);
        } while (seen.tag() != board.tag);
      }
      const mask_word inclusive = ballot(seen.inclusive());
      const int nearest = countr_zero(inclusive);
      const int own = warp_sum(lane_index() < nearest ? static_cast<int>(seen.rows()) : 0);
      const std::int64_t earlier = from_lane(seen.rows(), nearest);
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
