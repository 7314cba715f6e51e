// Cuts a table into strips, tiles and grids that suit the device and the workspace.
#pragma once

#include <cuda/cmath>

#include <algorithm>
#include <cstdint>

#include <keepif/detail/cuda/tile/strips.hpp>
#include <keepif/detail/table_view.hpp>

#include "core/paths.hpp"

namespace keepif::detail::gpu {

// What the tuning values come to on one device.
struct device_shape {
  int multiprocessors;
  int threads_per_sm;
  int move_blocks;        // resident on the whole device
  int move_shared_bytes;  // for each of those

  static device_shape of(int device);

  [[nodiscard]] int resident_blocks(shape block) const {
    return multiprocessors * std::min(threads_per_sm / block.threads, block.blocks_per_sm);
  }
  // What is left for the tiles of a kernel that declares `static_bytes` of shared memory itself.
  [[nodiscard]] int pool_bytes(int static_bytes) const;
};

// What a row takes in its tile's list.
inline constexpr int list_entry_bytes = 2;

// Tiles are whole words of a mask.
inline std::int64_t whole_words(std::int64_t rows) { return cuda::round_down(rows, word_bits); }

// The longest tile whose list and `strips` strips of `bytes` a row in all fit in `pool_bytes`.
int rows_that_fit(int pool_bytes, std::int64_t bytes, std::int64_t strips = 1);

// What a kernel has to work with.
struct budget {
  int pool_bytes;
  std::int64_t tiles;  // that the scratch has room for

  // The shortest tile with which a full table stays within `tiles`.
  [[nodiscard]] int shortest_tile(const table_view& t) const;
  // Wider rows are cut into slices of this many bytes.
  [[nodiscard]] int slice_bytes(const table_view& t, int entry_bytes = list_entry_bytes) const;
  // The longest tile of which the widest strip fits.
  [[nodiscard]] int longest_tile(const table_view& t, int slice) const {
    return rows_that_fit(pool_bytes, std::min<std::int64_t>(t.widest(), slice));
  }
};

// The first plane of each column.
inline auto columns_of(const table_view& t) {
  struct cursor {
    const plane* at;

    const plane& operator*() const { return *at; }
    void operator++() { at += at->run; }
    bool operator==(const cursor&) const = default;
  };
  struct range {
    std::span<const plane> planes;

    [[nodiscard]] cursor begin() const { return {planes.data()}; }
    [[nodiscard]] cursor end() const { return {planes.data() + planes.size()}; }
  };
  return range{t.planes};
}

// What divides the address of each of a plane's rows.
inline unsigned alignment_of(const plane& p) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(p.data) | p.bytes);
}

inline bool has_long_rows(const plane& p) { return is_long_row(p.bytes, alignment_of(p)); }

// What a kernel's tiles hold.
struct payload {
  std::int64_t capacity;
  std::int64_t row_bytes;
  std::int64_t strips;
};

inline payload payload_of(const table_view& t) {
  return {t.capacity(), t.row_bytes, static_cast<std::int64_t>(t.planes.size())};
}

// tiling::sparse_fraction, where each kept row costs as much as `extra_bytes` more.
int sparse_fraction(const table_view& t, int extra_bytes = 0);

// `max_rows` is the longest tile that the kernel can hold.
tiling make_tiling(const device_shape& device, const budget& room, const payload& load,
                   int max_rows);

// Appends a strip, and returns its index.
inline int add_strip(strip_list& list, char* data, std::int64_t pitch, int bytes) {
  strip& added = list.at[list.count];
  added.data = data;
  added.pitch = static_cast<std::uint32_t>(pitch);
  list.at[list.count + 1].before = added.before + bytes;
  return list.count++;
}

inline void clear(strip_list& list) {
  list.count = 0;
  list.at[0].before = 0;
}

}  // namespace keepif::detail::gpu
