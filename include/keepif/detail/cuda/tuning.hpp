// Tuning values of the GPU back end. Tile and grid sizes follow from these and the device.
#pragma once

#include <keepif/detail/cuda/arch/kernel.hpp>

namespace keepif::detail::gpu {

struct tuning_values {
  shape move{256, 4};  // the kernels that move rows
  shape plan{256, 6};
  shape count{256, 4};
  shape gather{256, 6};  // the kernel that writes index maps
  shape single{32, 1};   // those that have work for one thread

  // Fewer blocks share a multiprocessor where each would get less shared memory than this.
  int min_pool_bytes = 30 << 10;

  // A small table is not cut finer than this: more tiles only lengthen the look-back.
  int min_tile_rows = 576;
  int min_tile_bytes = 24 << 10;
  // Unless its whole capacity would then leave multiprocessors idle.
  int tiny_tile_rows = 128;

  // The least that a band holds of a row, and the work items that a large table has for each block.
  int band_strips = 4;
  int band_bytes = 32;
  int band_waves = 8;
  // A split has thinner bands while that leaves its tiles this long.
  int split_tile_rows = 1024;

  // Wide rows of a small table are sliced finer, into about this many slices in all.
  int table_slices = 16'384;
  int min_slice_bytes = 512;

  // From this many words, a warp copies a row by itself.
  int long_row_words = 128;

  // Reading only the kept rows of a column pays while their fraction is below
  // bytes / (bytes + sparse_row_bytes), and in any case below sparse_floor / 256.
  int sparse_row_bytes = 16;
  int sparse_floor = 64;
  // Or below this for each byte of a word, if short rows must be read in words under four bytes.
  int sparse_small_words = 28;
  // Finding one kept row in a plan costs as much as moving this many bytes.
  int select_bytes = 32;
  // Reading this many words of the mask costs less.
  int select_looks = 12;
  // The most holes that a thread finds at a time; odd, to spread the threads over the banks.
  int holes_each = 11;
  // Each band finds the holes anew, so it has at least this many strips.
  int fill_strips = 24;
  // The least that a block copies into holes at a time, in bytes.
  int min_fill_bytes = 1024;
  // The most kept rows that a block finds at a time.
  int pull_rows = 512;

  // How often partition looks whether all its blocks have started, before it spills instead.
  int start_polls = 24;

  // Warps that inspect earlier tiles together in the look-back, a tile a lane.
  int look_back_warps = 5;
  // Status words between those of neighbouring tiles. Tiles that run at the same time and share a
  // cache sector slow the whole kernel by a tenth.
  int status_stride = 16;

  // The short tiles at the end of a large table, for each multiprocessor.
  int taper_tiles_per_sm = 2;

  // Blocks of a plain copy take their tiles in turn, so short ones keep them level.
  int copy_tile_bytes = 80 << 10;

  // Rows that a thread loads before it uses the first.
  int gather_unroll = 8;
  int test_unroll = 4;
  int label_unroll = 16;
  int plan_unroll = 8;

  // On a table larger than this whose key is under 1/narrow_key_ratio of its widest column, tiles
  // hold too few keys to keep the look-back busy, and a separate plan is faster.
  int large_table_bytes = 64 << 20;
  int narrow_key_ratio = 4;
  // The same holds from a smaller size if rows have no more bytes than this, because the plan
  // compares several keys at once.
  int narrow_row_bytes = 3;
  int large_narrow_table_bytes = 12 << 20;
  // Tables with wider rows than this take a plan, as do all but small ones with more strips.
  int sweep_row_bytes = 2048;
  int sweep_strips = 32;
  int small_table_bytes = 4 << 20;
  // So do callables that need more local memory than this in a sweep, where registers are few.
  int sweep_local_bytes = 64;
};

inline constexpr tuning_values tuning;

}  // namespace keepif::detail::gpu
