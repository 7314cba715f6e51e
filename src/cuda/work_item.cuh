// One tile of one band: what a block moves at a time.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/tile/tile.cuh>

#include "library_kernel.cuh"

namespace keepif::detail::gpu {

template <bool Wide>
struct work_item {
  std::uint32_t tile;
  int band;
  int repeat;  // of a repeated band
  strip_range strips;
  std::int64_t repeat_bytes;

  // Items are numbered tile by tile, so all that an item waits for has a lower number.
  template <class Index>
  __device__ static work_item at(const band_list& bands, Index index) {
    if (bands.count == 1) return {static_cast<std::uint32_t>(index), 0, 0, bands.strips_of(0), 0};
    const Index tile = index / static_cast<Index>(bands.count);
    const auto band = static_cast<int>(index - tile * bands.count);
    const int repeat = Wide ? max(band - bands.listed + 1, 0) : 0;
    return {static_cast<std::uint32_t>(tile), band, repeat,
            bands.strips_of(repeat == 0 ? band : bands.repeated), repeat * bands.step};
  }

  // From the listed strips.
  [[nodiscard]] __device__ std::int64_t shift() const { return Wide ? repeat_bytes : 0; }

  [[nodiscard]] __device__ view column(const move_args& args, int strip) const {
    return view_of(args.strips, strip, shift());
  }

  // The same strip in one of `tables` others.
  template <class Targets>
  [[nodiscard]] __device__ view target(const move_args& args, const Targets& targets, int strip,
                                       int table = 0, int tables = 1) const {
    return {targets.data[strip * tables + table] + (Wide ? repeat * targets.step[table] : 0),
            args.strips.at[strip].pitch};
  }
};

// A value for a launch's `warm`. Between them, the warps touch the start of the arguments.
__device__ inline unsigned warm(const move_args& args) {
  return reinterpret_cast<const unsigned*>(&args)[warp_index() * 16];
}

// The two forms of a kernel that moves rows.
struct move_kernel {
  library_kernel plain;
  library_kernel wide;

  [[nodiscard]] const kernel& suiting(const band_cutter& cut) const {
    return cut.is_wide() ? wide : plain;
  }
};

}  // namespace keepif::detail::gpu
