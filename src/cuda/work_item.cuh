// One tile of one band: what a block moves at a time.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/tile/tile.cuh>

#include "bands.hpp"

namespace keepif::detail::gpu {

struct work_item {
  std::uint32_t tile;
  int band;
  int repeat;  // of a repeated band
  strip_range strips;
  std::int64_t shift;  // from the listed strips, in bytes

  // Items are numbered tile by tile, so all that an item waits for has a lower number.
  template <class Index>
  __device__ static work_item at(const band_list& bands, Index index) {
    if (bands.count == 1) return {static_cast<std::uint32_t>(index), 0, 0, bands.strips_of(0), 0};
    const Index tile = index / static_cast<Index>(bands.count);
    const auto band = static_cast<int>(index - tile * bands.count);
    const int repeat = max(band - bands.listed + 1, 0);
    return {static_cast<std::uint32_t>(tile), band, repeat,
            bands.strips_of(repeat == 0 ? band : bands.repeated), repeat * bands.step};
  }

  [[nodiscard]] __device__ view column(const move_args& args, int strip) const {
    return view_of(args.strips, strip, shift);
  }

  // The same strip in one of `tables` others.
  template <class Targets>
  [[nodiscard]] __device__ view target(const move_args& args, const Targets& targets, int strip,
                                       int table = 0, int tables = 1) const {
    return {targets.data[strip * tables + table] + repeat * targets.step[table],
            args.strips.at[strip].pitch};
  }
};

}  // namespace keepif::detail::gpu
