#include "geometry.hpp"

#include "runtime.hpp"

namespace keepif::detail::gpu {

// What most kernels declare besides the pool, at most. Rounding to it gives them the same tiles.
constexpr int usual_static_bytes = 512;

device_shape device_shape::of(int device) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "reading the GPU's properties");
    return value;
  };
  const int threads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  const int shared = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  const int reserved = attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  const int blocks = std::min({shared / (tuning.min_pool_bytes + usual_static_bytes + reserved),
                               threads / tuning.move.threads, tuning.move.blocks_per_sm});
  const int multiprocessors = attribute(cudaDevAttrMultiProcessorCount);
  return {multiprocessors, threads, std::min(multiprocessors * blocks, max_grid),
          std::min(shared / blocks - reserved, attribute(cudaDevAttrMaxSharedMemoryPerBlock))};
}

int device_shape::pool_bytes(int static_bytes) const {
  const int left = move_shared_bytes - cuda::round_up(static_bytes, usual_static_bytes);
  return cuda::round_down(std::max(left, 0), line_bytes);
}

int rows_that_fit(int pool_bytes, std::int64_t bytes, std::int64_t strips) {
  const std::int64_t rows = (pool_bytes - strips * line_bytes) / (bytes + list_entry_bytes);
  return static_cast<int>(whole_words(std::clamp<std::int64_t>(rows, 0, max_tile_rows)));
}

int budget::shortest_tile(const table_view& t) const {
  return static_cast<int>(cuda::round_up(t.capacity() / tiles + 1, word_bits));
}

int budget::slice_bytes(const table_view& t, int entry_bytes) const {
  int most = (pool_bytes - line_bytes) / shortest_tile(t) - entry_bytes;
  const std::int64_t fine = std::max<std::int64_t>(t.capacity() * t.row_bytes / tuning.table_slices,
                                                   tuning.min_slice_bytes);
  if (t.widest() <= std::min<std::int64_t>(most, 2 * fine)) return most;
  most = static_cast<int>(std::min<std::int64_t>(most, fine));
  // Slices that start on whole sectors, or at least whole words, are copied faster.
  int unit = 32;
  while (unit > most) unit /= 2;
  return most / unit * unit;
}

int sparse_fraction(const table_view& t, int extra_bytes) {
  float bytes = 0;  // that are worth reading selectively
  for (const plane& p : columns_of(t)) {
    const auto width = static_cast<float>(p.bytes);
    float share = std::max(width / (width + tuning.sparse_row_bytes), tuning.sparse_floor / 256.0F);
    if (const unsigned word = alignment_of(p) & -alignment_of(p);
        word < 4 && p.bytes > 4 && !has_long_rows(p)) {
      share = word * tuning.sparse_small_words / 256.0F;
    }
    bytes += width * p.run * share;
  }
  return static_cast<int>(256 * bytes / static_cast<float>(t.row_bytes + extra_bytes + 1));
}

tiling make_tiling(const device_shape& device, const budget& room, const payload& load,
                   int max_rows) {
  const auto rows_within = [&](std::int64_t rows, int low) {
    return static_cast<int>(std::clamp<std::int64_t>(rows, low, max_rows));
  };
  const std::int64_t worthwhile = tuning.min_tile_bytes / std::max<std::int64_t>(load.row_bytes, 1);

  tiling result{};
  const auto spread = cuda::round_up(load.capacity / device.multiprocessors + 1, word_bits);
  result.min_rows = rows_within(
      std::min(whole_words(worthwhile),
               std::clamp<std::int64_t>(spread, tuning.tiny_tile_rows, tuning.min_tile_rows)),
      word_bits);
  result.core_rows =
      rows_within(rows_that_fit(room.pool_bytes, load.row_bytes, load.strips), result.min_rows);
  result.max_rows = max_rows;
  const auto blocks_for = [&](int rows_each, int low, int high) {
    const std::int64_t most = std::min<std::int64_t>(high, room.tiles);
    return static_cast<int>(
        std::clamp<std::int64_t>(cuda::ceil_div(load.capacity, rows_each), low, most));
  };
  result.core_blocks = blocks_for(result.min_rows, 1, device.multiprocessors);
  result.blocks = blocks_for(result.core_rows, result.core_blocks, device.move_blocks);
  // The short tiles need status words too.
  const int taper_tiles =
      std::min(result.blocks, device.multiprocessors * tuning.taper_tiles_per_sm);
  if (result.core_rows < max_rows && load.capacity / max_rows + result.blocks < room.tiles) {
    result.taper_rows = taper_tiles * result.core_rows;
  }
  result.pool_bytes = room.pool_bytes;
  return result;
}

}  // namespace keepif::detail::gpu
