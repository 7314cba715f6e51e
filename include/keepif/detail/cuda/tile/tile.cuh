// A tile on chip. Shared memory holds the tile's list (its rows, in their new order) and then a
// stage: the tile's part of as many strips as fit.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/arch/schedule.cuh>
#include <keepif/detail/cuda/tile/copy.cuh>
#include <keepif/detail/cuda/tile/cut.cuh>

namespace keepif::detail::gpu {

__device__ inline char* pool() {
  extern __shared__ __align__(line_bytes) char keepif_pool[];
  return keepif_pool;
}

// The first place from byte `at` of the pool that has the skew of `like`.
__device__ inline char* in_pool(int at, const void* like) {
  return pool() + at + ((skew(like) - at) & (line_bytes - 1));
}

__device__ inline std::uint16_t* tile_list() { return reinterpret_cast<std::uint16_t*>(pool()); }

// The rows before the tile's first dropped one, from its list.
__device__ inline int leading_kept(int kept) {
  int low = 0;
  while (low < kept) {
    const int middle = (low + kept) / 2;
    if (tile_list()[middle] == middle) {
      low = middle + 1;
    } else {
      kept = middle;
    }
  }
  return low;
}

// The adjacent rows of a tile that one thread tests and lists. Their number is odd, which keeps the
// threads of a warp in different banks of shared memory.
struct thread_rows {
  int first;
  int rows;  // that exist

  __device__ explicit thread_rows(int tile_rows) {
    const int each = ceil_div(tile_rows, mover::threads) | 1;
    first = thread_index() * each;
    rows = max(0, min(each, tile_rows - first));
  }

  [[nodiscard]] __device__ mask_word all() const { return (mask_word{1} << rows) - 1; }

  // This thread's bits of a tile's mask.
  [[nodiscard]] __device__ mask_word load(const mask_word* mask) const {
    if (rows == 0) return 0;
    return shift_pair(mask[first / word_bits], mask[(first + rows - 1) / word_bits], first) & all();
  }

  // Lists the kept rows and, if asked, the dropped rows after them. Whole warps call it;
  // `kept_before_warp` of the tile's `kept` rows belong to earlier ones.
  __device__ void list(mask_word keep, int kept_before_warp, int kept, bool dropped_too) const {
    const int before = kept_before_warp + mover::warp_sum_before(popcount(keep));
    list_at(before, keep);
    if (dropped_too) list_at(kept + first - before, ~keep & all());
  }

 private:
  __device__ void list_at(int position, mask_word bits) const {
    std::uint16_t* out = opaque_shared(tile_list() + position);
#pragma unroll 1
    for (int row = first; bits != 0; row += 8, bits >>= 8) {
#pragma unroll
      for (int k = 0; k < 8; ++k) {
        if ((bits >> k & 1) != 0) *out++ = static_cast<std::uint16_t>(row + k);
      }
    }
  }
};

// Rows in global memory.
struct view {
  char* data;
  std::uint32_t pitch;

  [[nodiscard]] __device__ char* row(std::int64_t index) const { return data + index * pitch; }
  [[nodiscard]] __device__ view from(std::int64_t index) const { return {row(index), pitch}; }
  [[nodiscard]] __device__ unsigned alignment() const { return skew(data) | pitch; }
};

__device__ inline view view_of(const strip_list& strips, int index, std::int64_t shift = 0) {
  return {strips.at[index].data + shift, strips.at[index].pitch};
}

// A value for a launch's `warm`. Between them, the warps touch the first strips.
__device__ inline unsigned warm(const strip_list& strips) {
  return strips.at[min(warp_index() * 2, strips.count)].before;
}

// Entries [from, from + rows) of the list, and where those rows go.
struct run {
  int from;
  int rows;
  view to;
};

// Strips [first, last), which are shared between 2^shift teams. Giving strips of like width to
// different warps spares each warp the set-up of every strip.
struct stage {
  int first;
  int last;
  int shift;

  __device__ stage(const strip_list& strips, int from, int to) : first(from), last(to) {
    // Strips are sorted by width, after the selector's.
    const int widest = max(strips.bytes(first), strips.bytes(min(first + 1, last - 1)));
    shift = min(floor_log2(strips.bytes(first, last)) - floor_log2(widest),
                floor_log2(min(last - first, mover::warps)));
  }

  // Calls body(team, strip) for each strip.
  template <class Body>
  __device__ void for_each_strip(Body body) const {
    const int size = mover::warps >> shift;
    const team workers{warp_index() & (size - 1), size};
#pragma unroll 1
    for (int s = first + static_cast<int>((threadIdx.x << shift) / mover::threads); s < last;
         s += 1 << shift) {
      body(workers, s);
    }
  }
};

// Only in a `Wide` kernel can a strip be a slice of its rows, or be repeated. That code takes
// registers, so other tables get kernels without it.
template <bool Wide>
struct tile {
  const strip_list& strips;
  std::int64_t first;  // row
  int rows;
  int full_rows;  // it has fewer only at the end of the table
  int pool_bytes;
  std::int64_t shift;  // of its bytes from the listed strips

  __device__ tile(const strip_list& list, const tiling& tiles, std::int64_t first_row,
                  std::int64_t end, int rows_per_tile, std::int64_t band_shift = 0)
      : strips(list),
        first(first_row),
        rows(rows_in_tile(first_row, end, rows_per_tile)),
        full_rows(rows_per_tile),
        pool_bytes(tiles.pool_bytes),
        shift(band_shift) {}

  [[nodiscard]] __device__ int stage_offset() const { return 2 * full_rows; }

  // A short tile is cut into the same stages as the others.
  [[nodiscard]] __device__ stage stage_from(int strip, int last) const {
    return {strips, strip, strips.fit(strip, last, full_rows, pool_bytes - stage_offset())};
  }

  [[nodiscard]] __device__ view source(int strip) const {
    return view_of(strips, strip, shift).from(first);
  }

  // Where a strip lies in its stage: with the skew that it has in global memory.
  [[nodiscard]] __device__ char* staged(const stage& part, int strip) const {
    return in_pool(stage_offset() + strips.footprint(part.first, strip, full_rows),
                   source(strip).data);
  }

  // Starts to load a stage.
  __device__ void load(const stage& part) const {
    may_stall();
    part.for_each_strip([&](team workers, int s) {
      const view from = source(s);
      const int bytes = strips.bytes(s);
      char* to = staged(part, s);
      if (!Wide || static_cast<int>(from.pitch) == bytes) {
        stage_bytes(workers, to, from.data, rows * bytes);
      } else {
        stage_rows<Wide>(workers, to, rows, bytes, from.alignment(),
                         [&](int row) { return from.row(row); });
      }
    });
    commit_copies();
  }

  // Stores a stage: route(strip, i) is the i-th of its `runs` runs.
  template <class Route>
  __device__ void store(const stage& part, int runs, Route route) const {
    may_stall();
    part.for_each_strip([&](team workers, int s) {
      const int bytes = strips.bytes(s);
      char* from = opaque_shared(staged(part, s));
      // The whole team stores run 0, and then splits up for the others.
      const int split = runs <= 2 ? 0 : min(floor_log2(workers.size), floor_log2(runs - 2) + 1);
#pragma unroll 1
      for (int i = 0; i < runs;
           i += i == 0 ? 1 + (workers.rank & ((1 << split) - 1)) : 1 << split) {
        const run out = route(s, i);
        if (out.rows == 0) continue;
        const team these = i == 0 ? workers : team{workers.rank >> split, workers.size >> split};
        const std::uint16_t* list = opaque_shared(tile_list() + out.from);
        if (!Wide || static_cast<int>(out.to.pitch) == bytes) {
          gather_rows(these, out.to.data, from, list, out.rows, bytes);
        } else {
          copy_rows(
              these, out.rows, bytes, out.to.alignment() | skew(from),
              [&](int row) { return from + list[row] * bytes; },
              [&](int row) { return out.to.row(row); });
        }
      }
    });
  }
};

}  // namespace keepif::detail::gpu
