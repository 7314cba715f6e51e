// How the host describes a table to the kernels that move it.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/sync/state.hpp>

namespace keepif::detail::gpu {

// A thread holds a bit for each of its rows, and has an odd number of them.
inline constexpr int max_tile_rows = tuning.move.threads * (word_bits - 1);
static_assert(max_tile_rows <= UINT16_MAX, "a tile lists its rows in 16 bits");

// A column, or a slice of the bytes of a very wide one.
struct strip {
  char* data;
  std::uint32_t pitch;
  std::uint32_t before;  // bytes a row in the earlier strips of the list
};

// Strips [first, last).
struct strip_range {
  int first;
  int last;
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
  [[nodiscard]] KEEPIF_HOST_DEVICE int footprint(int first, int last, int rows) const {
    return bytes(first, last) * rows + (last - first) * line_bytes;
  }

  // The end of the most strips from `first` that fit in `room`; at least one does.
  [[nodiscard]] KEEPIF_HOST_DEVICE int fit(int first, int last, int rows, int room) const {
    if (footprint(first, last, rows) <= room) return last;
    int end = first + 1;
    while (footprint(first, end + 1, rows) <= room) ++end;
    return end;
  }
};

// Whether rows are better copied one by one than together, in the words that `alignment` allows.
KEEPIF_HOST_DEVICE inline bool is_long_row(std::int64_t bytes, unsigned alignment) {
  return bytes >= tuning.long_row_words * ((alignment | 8) & -(alignment | 8));
}

// The host knows only the capacity, so the kernel cuts the live rows into tiles by these limits.
struct tiling {
  int blocks;
  int core_blocks;  // one a multiprocessor; the other blocks join only when there is work for them
  int min_rows;
  int core_rows;  // the most rows that a core block takes before others join
  int max_rows;
  int taper_rows;       // at the end of a large table, cut into tiles of core_rows
  int pool_bytes;       // dynamic shared memory
  int sparse_fraction;  // in 256ths: when no more are kept, it pays to read only those

  template <class Integer>
  [[nodiscard]] KEEPIF_HOST_DEVICE bool is_sparse(Integer kept, Integer rows) const {
    return kept * 256 <= rows * sparse_fraction;
  }
};

}  // namespace keepif::detail::gpu
