// A tile on chip. Shared memory holds the tile's list (its rows, in their new order) and then a
// stage: the tile's part of as many strips as fit.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/copy.cuh>

namespace keepif::detail::gpu {

__device__ inline char* pool() {
  extern __shared__ __align__(line_bytes) char keepif_pool[];
  return keepif_pool;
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

// Rows in global memory.
struct view {
  char* data;
  std::uint32_t pitch;

  [[nodiscard]] __device__ char* row(std::int64_t index) const { return data + index * pitch; }
  [[nodiscard]] __device__ view from(std::int64_t index) const { return {row(index), pitch}; }
  [[nodiscard]] __device__ unsigned alignment() const { return skew(data) | pitch; }
};

__device__ inline view view_of(const strip_list& strips, int index) {
  return {strips.at[index].data, strips.at[index].pitch};
}

// Entries [from, from + rows) of the list, and where those rows go.
struct run {
  int from;
  int rows;
  view to;
};

// Strips [first, last).
struct stage {
  int first;
  int last;
};

// Calls body(team, strip) for each strip. Strips of like width go to different warps, which spares
// each warp the set-up of every strip. Strips are sorted by width, after the selector's.
template <class Body>
__device__ void for_each_strip(const strip_list& strips, stage part, Body body) {
  const int widest =
      max(strips.bytes(part.first), strips.bytes(min(part.first + 1, part.last - 1)));
  const int total = strips.bytes(part.first, part.last);
  int shift = 0;
  while ((2 << shift) <= warps && (2 << shift) * widest <= total) ++shift;
  const int size = threads >> shift;
  const team crew{thread_index() & (size - 1), size};
#pragma unroll 1
  for (int s = part.first + (thread_index() << shift) / threads; s < part.last; s += 1 << shift) {
    body(crew, s);
  }
}

// `Sliced` says whether a strip can be narrower than its pitch.
template <bool Sliced>
struct tile {
  const strip_list& strips;
  int rows;
  int full_rows;  // of every tile but the table's last
  int pool_bytes;

  [[nodiscard]] __device__ int stage_offset() const { return 2 * full_rows; }

  // A short tile is cut into the same stages as the others.
  [[nodiscard]] __device__ stage stage_from(int first, int last) const {
    return {first, strips.fit(first, last, full_rows, pool_bytes - stage_offset())};
  }

  // Where a strip that was read from `source` lies.
  [[nodiscard]] __device__ char* staged(stage part, int index, const char* source) const {
    const int at = stage_offset() + strips.footprint(part.first, index, rows);
    return pool() + at + ((skew(source) - at) & (line_bytes - 1));
  }

  // Starts to load a stage; source(strip) is the view of the tile's rows.
  template <class Source>
  __device__ void load(stage part, Source source) const {
    for_each_strip(strips, part, [&](team crew, int s) {
      const view from = source(s);
      const int bytes = strips.bytes(s);
      char* to = staged(part, s, from.data);
      if (!Sliced || static_cast<int>(from.pitch) == bytes) {
        stage_bytes(crew, to, from.data, rows * bytes);
      } else {
        copy_rows(
            crew, rows, bytes, from.alignment(), [&](int row) { return from.row(row); },
            [&](int row) { return to + row * bytes; });
      }
    });
    __pipeline_commit();
  }

  // Waits for this thread's loads; a barrier must follow.
  __device__ static void await_load() { __pipeline_wait_prior(0); }

  // Stores a stage: route(strip, i) is the i-th of its `runs` runs.
  template <class Source, class Route>
  __device__ void store(stage part, Source source, int runs, Route route) const {
    for_each_strip(strips, part, [&](team crew, int s) {
      const int bytes = strips.bytes(s);
      char* from = staged(part, s, source(s).data);
#pragma unroll 1
      for (int i = 0; i < runs; ++i) {
        const run out = route(s, i);
        if (out.rows == 0) continue;
        const std::uint16_t* list = tile_list() + out.from;
        if (!Sliced || static_cast<int>(out.to.pitch) == bytes) {
          gather_rows(crew, out.to.data, from, list, out.rows, bytes);
        } else {
          copy_rows(
              crew, out.rows, bytes, out.to.alignment() | skew(from),
              [&](int row) { return from + list[row] * bytes; },
              [&](int row) { return out.to.row(row); });
        }
      }
    });
  }

  // Lists the kept rows and, if asked, the dropped rows after them. word(j) is the warp's j-th word
  // of keep bits; `kept_before` of the tile's `kept` rows belong to earlier warps.
  template <class Word>
  __device__ void list_rows(Word word, int kept_before, int kept, bool dropped_too) const {
    const unsigned lane_bit = 1U << lane_index();
    const warp_share share(rows);
#pragma unroll 4
    for (int j = 0; j < share.words; ++j) {
      const int row = share.row(j);
      const unsigned bits = word(j);
      const int rank = kept_before + lanes_before(bits);
      const bool keep = (bits & lane_bit) != 0;
      if (keep || (dropped_too && row < rows)) {
        tile_list()[keep ? rank : kept + row - rank] = static_cast<std::uint16_t>(row);
      }
      kept_before += __popc(bits);
    }
  }

  __device__ void list_all_rows() const {
    for (int row = thread_index(); row < rows; row += threads) {
      tile_list()[row] = static_cast<std::uint16_t>(row);
    }
  }
};

// The tile that starts at row `first`.
template <bool Sliced>
__device__ tile<Sliced> make_tile(const strip_list& strips, const tiling& tiles, std::int64_t first,
                                  std::int64_t end, int rows_per_tile) {
  return {strips, rows_in_tile(first, end, rows_per_tile), rows_per_tile, tiles.pool_bytes};
}

}  // namespace keepif::detail::gpu
