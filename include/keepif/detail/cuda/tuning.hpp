// Tuning values of the GPU back end. Tile and grid sizes follow from these and the device.
#pragma once

namespace keepif::detail::gpu::tuning {

inline constexpr int threads = 256;

// Kernels that move rows share a multiprocessor's shared memory between up to this many blocks...
inline constexpr int move_blocks_per_sm = 4;
// ...but between fewer where a block would get less than this.
inline constexpr int min_pool_bytes = 30 * 1024;

// A small table is not cut finer than this: more tiles only lengthen the look-back.
inline constexpr int min_tile_rows = 576;
inline constexpr int min_tile_bytes = 24 * 1024;
// Unless its whole capacity would then leave multiprocessors idle.
inline constexpr int tiny_tile_rows = 128;

// Reading only the kept rows of a column pays while their share is below
// bytes / (bytes + sparse_row_bytes), and in any case below sparse_floor / 256.
inline constexpr int sparse_row_bytes = 16;
inline constexpr int sparse_floor = 64;
// Finding one kept row in a plan costs as much as moving this many bytes.
inline constexpr int select_bytes = 32;
// The most kept rows that a block finds at a time.
inline constexpr int pull_rows = 512;

// How often partition looks whether all its blocks have started, before it makes do without.
inline constexpr int patient_looks = 24;

// Warps that inspect earlier tiles together in the look-back, 32 tiles each.
inline constexpr int look_back_warps = 5;
// Status words between those of neighbouring tiles. Tiles that run at the same time and share a
// cache sector slow the whole kernel by a tenth.
inline constexpr int status_stride = 16;

// The short tiles at the end of a large table, for each multiprocessor.
inline constexpr int taper_tiles_per_sm = 2;

// Blocks of a plain copy take their tiles in turn, so short ones keep them level.
inline constexpr int copy_tile_bytes = 80 << 10;

// Rows that a thread loads before it uses the first.
inline constexpr int gather_unroll = 8;
inline constexpr int test_unroll = 4;
inline constexpr int label_unroll = 16;
inline constexpr int plan_unroll = 8;
inline constexpr int plan_blocks_per_sm = 6;

// On a table larger than this whose key is under 1/narrow_key_ratio of its widest column, tiles
// hold too few keys to keep the look-back busy, and a separate plan is faster.
inline constexpr long long large_table_bytes = 64LL << 20;
inline constexpr int narrow_key_ratio = 4;
// So it is from a smaller size where rows have no more bytes than this, because the plan compares
// several keys at once.
inline constexpr int narrow_row_bytes = 3;
inline constexpr long long large_narrow_table_bytes = 12LL << 20;

}  // namespace keepif::detail::gpu::tuning
