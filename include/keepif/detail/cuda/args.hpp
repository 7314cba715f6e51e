// What the kernels are told, and the state that they keep in the workspace.
#pragma once

#include <cstdint>

#include <keepif/detail/array.hpp>
#include <keepif/detail/cuda/tuning.hpp>
#include <keepif/detail/failure.hpp>
#include <keepif/detail/macros.hpp>
#include <keepif/stream.hpp>

namespace keepif::detail::gpu {

inline constexpr int threads = tuning::threads;
inline constexpr int warps = threads / 32;
inline constexpr int line_bytes = 128;
inline constexpr int max_tile_rows = threads * 31;  // a thread holds one bit for each of its rows
inline constexpr int max_strips = 64;               // a launch
inline constexpr int words_per_group = 4;           // of the plan
inline constexpr int max_segments = threads * 4;
inline constexpr int max_grid = 1024;
inline constexpr int status_group = max_grid * tuning::status_stride;

template <class Integer>
KEEPIF_HOST_DEVICE constexpr Integer divide_up(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
KEEPIF_HOST_DEVICE constexpr Integer round_up(Integer value, Integer multiple) {
  return divide_up(value, multiple) * multiple;
}

// For __launch_bounds__: Turing holds only 1,024 threads on a multiprocessor.
KEEPIF_HOST_DEVICE constexpr int resident_blocks(int wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  if (wanted * threads > 1024) return 1024 / threads;
#endif
  return wanted;
}

// What the plan found. Later kernels of the verb read it in place of the count.
struct plan_summary {
  row_range rows;
  std::int64_t kept;           // the new count
  std::int64_t first_dropped;  // rows.end if none is
  std::uint32_t segment_words;
};

// State that outlives a launch. It is here and not in the arguments because a graph replays the
// same arguments. All zero is the starting state. Counters that every block updates have a cache
// line each.
struct control {
  alignas(line_bytes) std::uint64_t ticket;
  alignas(line_bytes) std::uint64_t done;
  alignas(line_bytes) std::uint64_t tally;  // a counter for the kernel's own use
  alignas(line_bytes) std::uint32_t generation;
  error_record errors;
  plan_summary plan;
};

struct scratch {
  control* state;
  std::uint64_t* status;        // a word a tile
  std::int64_t status_slots;    // a multiple of status_group
  std::uint32_t* mask;          // the plan: a bit a row,
  std::uint32_t* group_kept;    // the kept rows of its segment before each group of 128,
  std::int64_t* segment_start;  // and where each segment's kept rows go
};

// A column, or a slice of the bytes of a very wide one.
struct strip {
  char* data;
  std::uint32_t pitch;
  std::uint32_t before;  // bytes a row in the earlier strips of the list
};

struct strip_list {
  int count;
  strip at[max_strips + 1];  // the entry after the last holds only `before`

  [[nodiscard]] KEEPIF_HOST_DEVICE int bytes(int first, int last) const {
    return static_cast<int>(at[last].before - at[first].before);
  }
  [[nodiscard]] KEEPIF_HOST_DEVICE int bytes(int index) const { return bytes(index, index + 1); }

  // The room that `rows` of strips [first, last) take side by side, each free to start anywhere in
  // a cache line.
  template <class Integer>
  [[nodiscard]] KEEPIF_HOST_DEVICE Integer footprint(int first, int last, Integer rows) const {
    return bytes(first, last) * rows + (last - first) * line_bytes;
  }

  // The end of the longest run of strips from `first` that fits in `room`; at least one does.
  template <class Integer>
  [[nodiscard]] KEEPIF_HOST_DEVICE int fit(int first, int last, Integer rows, Integer room) const {
    if (footprint(first, last, rows) <= room) return last;
    int end = first + 1;
    while (footprint(first, end + 1, rows) <= room) ++end;
    return end;
  }
};

// The host knows only the capacity, so the kernel cuts the live rows into tiles by these limits.
struct tiling {
  int blocks;
  int core_blocks;  // one a multiprocessor; the other blocks join only when there is work for them
  int min_rows;
  int core_rows;  // the most rows that a core block takes before others join
  int max_rows;
  int taper_rows;    // at the end of a large table, cut into tiles of core_rows
  int pool_bytes;    // dynamic shared memory
  int sparse_share;  // in 256ths: when no more are kept, it pays to read only those

  template <class Integer>
  [[nodiscard]] KEEPIF_HOST_DEVICE bool is_sparse(Integer kept, Integer rows) const {
    return kept * 256 <= rows * sparse_share;
  }
};

struct launch {
  int blocks;
  int shared_bytes;
  CUstream_st* stream;
  int device;
};

struct plan_args {
  scratch memory;
  bounds table;
};

struct sweep_args {
  scratch memory;
  bounds table;
  integers new_count;
  integers new_to_old;
  bool stores;        // rows; otherwise it only lists them
  bool always_lists;  // even a tile that stays where it is has something to store
  tiling tiles;
  int stage_rows;  // the longest tile whose strips all fit in one stage
  // The selector's inputs are the first strips. Bit i of each mask describes strip i.
  std::uint64_t written;
  std::uint64_t external;
  strip_list strips;
};

}  // namespace keepif::detail::gpu
