// How a launch cuts the live rows into tiles, and how many of its blocks take part.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/args.hpp>

namespace keepif::detail::gpu {

// The number of blocks that work on `rows`. It never falls as `rows` grows, so a spare block that
// starts after a smaller count was committed still finds that it is spare.
__device__ inline int players(const tiling& limits, std::int64_t rows) {
  if (rows <= limits.core_blocks * limits.core_rows) return limits.core_blocks;
  if (rows >= limits.blocks * limits.core_rows) return limits.blocks;
  return static_cast<int>(divide_up<unsigned>(rows, limits.core_rows));
}

// The rows in a tile: one tile for each player if they can be that long.
__device__ inline int tile_rows(const tiling& limits, std::int64_t rows) {
  if (rows <= limits.core_blocks * limits.min_rows) return limits.min_rows;
  if (rows >= limits.blocks * limits.max_rows) return limits.max_rows;
  return static_cast<int>(round_up(divide_up<unsigned>(rows, players(limits, rows)), 32U));
}

// The same for a kernel that cannot taper its tiles. It shortens them all, to fill the last wave.
__device__ inline int level_tile_rows(const tiling& limits, std::int64_t rows) {
  const int wave = limits.blocks * limits.max_rows;
  if (limits.taper_rows == 0 || rows <= wave || rows >= std::int64_t{wave} * 64) {
    return tile_rows(limits, rows);
  }
  const unsigned tiles = divide_up<unsigned>(rows, wave) * limits.blocks;
  return static_cast<int>(round_up(divide_up<unsigned>(rows, tiles), 32U));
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
  const auto long_rows = static_cast<std::uint64_t>(rows - limits.taper_rows);
  return {limits.max_rows, limits.core_rows,
          static_cast<std::uint32_t>(divide_up<std::uint64_t>(long_rows, limits.max_rows))};
}

}  // namespace keepif::detail::gpu
