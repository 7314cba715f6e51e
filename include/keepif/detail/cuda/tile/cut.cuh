// How a launch cuts the live rows into tiles, and how many of its blocks take part.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/sync/block.cuh>
#include <keepif/detail/cuda/tile/strips.hpp>

namespace keepif::detail::gpu {

__device__ inline int rows_in_tile(std::int64_t first, std::int64_t end, int rows_per_tile) {
  return static_cast<int>(min(end - first, std::int64_t{rows_per_tile}));
}

__device__ inline std::uint32_t tiles_in(std::int64_t rows, int rows_per_tile) {
  return static_cast<std::uint32_t>(ceil_div(rows, std::int64_t{rows_per_tile}));
}

// Tiles are whole words of a mask.
__device__ inline int rows_for_each(int rows, int tiles) {
  return round_up(ceil_div(rows, tiles), word_bits);
}

// The number of blocks that work on `rows`. It never falls as `rows` grows, so a spare block that
// starts after a smaller count was committed still finds that it is spare.
__device__ inline int participants(const tiling& limits, std::int64_t rows) {
  if (rows <= limits.core_blocks * limits.core_rows) return limits.core_blocks;
  if (rows >= limits.blocks * limits.core_rows) return limits.blocks;
  return ceil_div(static_cast<int>(rows), limits.core_rows);
}

// The rows in a tile: one tile for each block if they can be that long.
__device__ inline int tile_rows(const tiling& limits, std::int64_t rows) {
  if (rows <= limits.core_blocks * limits.min_rows) return limits.min_rows;
  if (rows >= limits.blocks * limits.max_rows) return limits.max_rows;
  return rows_for_each(static_cast<int>(rows), participants(limits, rows));
}

// The same for a kernel that cannot taper its tiles. It shortens them all, to fill the last wave.
__device__ inline int level_tile_rows(const tiling& limits, std::int64_t rows) {
  const int wave = limits.blocks * limits.max_rows;
  if (limits.taper_rows == 0 || rows <= wave || rows >= std::int64_t{wave} * 64) {
    return tile_rows(limits, rows);
  }
  return rows_for_each(static_cast<int>(rows),
                       ceil_div(static_cast<int>(rows), wave) * limits.blocks);
}

// Long tiles, and perhaps short ones after them. Rows count from the start of tile 0.
struct tile_map {
  int long_rows;
  int short_rows;
  std::uint32_t long_tiles;

  [[nodiscard]] __device__ int rows_of(std::uint32_t tile) const {
    return tile < long_tiles ? long_rows : short_rows;
  }

  [[nodiscard]] __device__ std::int64_t first_row(std::uint32_t tile) const {
    const std::uint32_t before = min(tile, long_tiles);
    return static_cast<std::int64_t>(std::uint64_t{before} * static_cast<unsigned>(long_rows)) +
           static_cast<int>(tile - before) * short_rows;
  }

  [[nodiscard]] __device__ std::uint32_t tile_of(std::int64_t row) const {
    const auto tile = static_cast<std::uint32_t>(static_cast<std::uint64_t>(row) /
                                                 static_cast<unsigned>(long_rows));
    if (tile < long_tiles) return tile;
    return long_tiles + static_cast<std::uint32_t>(row - first_row(long_tiles)) / short_rows;
  }
};

__device__ inline tile_map uniform_tiles(int rows) { return {rows, 0, ~0U}; }

// A large table ends in short tiles. The blocks then finish together, and rows that drop only near
// the end are moved by many blocks and not by a few.
__device__ inline tile_map tapered_tiles(const tiling& limits, std::int64_t rows) {
  if (rows <= limits.blocks * limits.max_rows || limits.taper_rows == 0)
    return uniform_tiles(tile_rows(limits, rows));
  return {limits.max_rows, limits.core_rows, tiles_in(rows - limits.taper_rows, limits.max_rows)};
}

}  // namespace keepif::detail::gpu
