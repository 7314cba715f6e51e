// Lists the rows of a split's tile bin by bin.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/kernels/args.hpp>
#include <keepif/detail/cuda/tile/tile.cuh>

namespace keepif::detail::gpu {

// The shared memory that each row takes while it is sorted.
inline constexpr int sort_row_bytes = 4;

// Where a tile's rows go. It lives in shared memory. Every thread calls its functions, which end
// with a barrier.
struct tile_routes {
  std::int64_t earlier[max_bins];  // rows that earlier tiles put in each bin
  std::int64_t to[max_outboxes];   // where this tile's go
  int rows[max_bins];
  int from[max_bins];  // in the list
  std::int64_t shift;  // rows that left earlier tiles
  int kept;
  int cursors[mover::warps][max_bins];

  __device__ void read(const split_layout& split, const control& state, std::uint32_t segment_tiles,
                       std::uint32_t tile, int tile_rows) {
    const std::uint32_t segment = tile / segment_tiles;
    if (const int bin = thread_index(); bin < split.bins()) {
      const std::uint32_t before =
          tile == segment * segment_tiles ? 0 : split.counts_of(tile - 1)[bin];
      rows[bin] = static_cast<int>(split.counts_of(tile)[bin] - before);
      earlier[bin] = split.segments[segment].rows[bin] + before;
      if (bin < split.outboxes) to[bin] = state.outbox_rows[bin] + earlier[bin];
    }
    for (int bin = lane_index(); bin < split.bins(); bin += warp_size)
      cursors[warp_index()][bin] = 0;
    __syncthreads();
    if (thread_index() == 0) {
      std::int64_t left_earlier = 0;
      int end = tile_rows;
      for (int bin = split.bins() - 1; bin >= 0; --bin) {
        left_earlier += earlier[bin];
        end -= rows[bin];
        from[bin] = end;
      }
      shift = left_earlier;
      kept = end;
    }
    __syncthreads();
  }

  // Sorts the listed rows that leave by bin_at(row), stably. It works in the pool from byte `room`.
  template <class BinAt>
  __device__ void sort_by_bin(int tile_rows, int bins, int room, BinAt bin_at) {
    auto* entries = reinterpret_cast<std::uint32_t*>(pool() + room);  // the bin, then the row
    const mover::warp_rows own(tile_rows - kept);
    int* next = cursors[warp_index()];
#pragma unroll 8
    for (int j = 0; j < own.of_lane; ++j) {
      const int row = tile_list()[kept + own.row(j)];
      const int bin = bin_at(row);
      entries[own.row(j)] = bin << 16 | row;
      atomicAdd(&next[bin], 1);
    }
    __syncthreads();

    if (const int bin = thread_index(); bin < bins) {
      int at = from[bin];
      for (auto& of_warp : cursors) {
        const int counted = of_warp[bin];
        of_warp[bin] = at;
        at += counted;
      }
    }
    __syncthreads();

    for (int j = 0; j < own.words; ++j) {
      const bool present = j < own.of_lane;
      const std::uint32_t entry = present ? entries[own.row(j)] : ~0U;
      const mask_word same = lanes_with(entry >> 16);
      const int at = present ? next[entry >> 16] + lanes_before(same) : 0;
      sync_warp();
      if (present) {
        tile_list()[at] = static_cast<std::uint16_t>(entry);
        if (same >> lane_index() == 1) next[entry >> 16] = at + 1;
      }
      sync_warp();
    }
    __syncthreads();
  }
};

}  // namespace keepif::detail::gpu
