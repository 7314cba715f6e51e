// Writes the index maps of a plan.
#include <keepif/detail/cuda/tile/cut.cuh>

#include "plan_reader.cuh"

namespace keepif::detail::gpu {

namespace {

using gatherer = block<tuning.gather.threads>;

struct map_args {
  scratch memory;
  arrangement order;
  index_maps maps;
};

// One warp maps `words` words from row `first`; place(row, kept, stable_destination) is the new
// row.
template <class Place>
__device__ void map_words(const map_args& args, const plan_reader& reader, std::int64_t first,
                          int words, Place place) {
  const int rows = rows_in_tile(first, reader.plan.rows.end, words * word_bits);
  const mask_word word =
      lane_index() * word_bits < rows ? reader.mask_from(first)[lane_index()] : 0;
  const std::int64_t to = reader.destination(first);
  int kept = 0;
#pragma unroll 2
  for (int j = 0; j * word_bits < rows; ++j) {
    const mask_word bits = from_lane(word, j);
    const int offset = j * word_bits + lane_index();
    if (offset < rows) {
      const bool keep = (bits >> lane_index() & 1) != 0;
      args.maps.record(first + offset,
                       place(first + offset, keep, to + (kept + lanes_before(bits))));
    }
    kept += popcount(bits);
  }
}

template <class Place>
__device__ void map_all(const map_args& args, const plan_reader& reader, Place place) {
  const row_range rows = reader.plan.rows;
  const std::int64_t grid_threads = std::int64_t{gridDim.x} * gatherer::threads;
  const std::int64_t thread = std::int64_t{blockIdx.x} * gatherer::threads + thread_index();
  for (std::int64_t row = thread; row < rows.begin; row += grid_threads) args.maps.record(row, row);

  // A small table is spread over more warps.
  int words = warp_size;
  while (words > 4 && grid_threads * words > rows.end - rows.begin) words /= 2;
  for (std::int64_t first = rows.begin + (thread - lane_index()) * words; first < rows.end;
       first += grid_threads * words) {
    map_words(args, reader, first, words, place);
  }
}

KEEPIF_KERNEL(tuning.gather) map_rows(const __grid_constant__ map_args args) {
  __shared__ lookup_start start;
  const launch<gatherer> own(args.memory, start, [&] { start.read(args.memory); });
  if (own.spare()) return;

  const std::int64_t count = start.summary.kept;
  const plan_reader reader{args.memory, start.summary};
  if (args.order == arrangement::stable) {
    map_all(args, reader,
            [](std::int64_t /*row*/, bool keep, std::int64_t to) { return keep ? to : -1; });
  } else if (args.order == arrangement::partitioned) {
    map_all(args, reader, [&](std::int64_t row, bool keep, std::int64_t to) {
      return keep ? to : count + (row - to);
    });
  } else {
    const std::int64_t settled = reader.destination(count);
    map_all(args, reader, [&](std::int64_t row, bool keep, std::int64_t to) {
      if (!keep) return std::int64_t{-1};
      return row < count ? row : reader.select(false, to - settled);
    });
  }
}

const library_kernel map_kernel(map_rows, tuning.gather);

}  // namespace

void device_backend::write_maps(const job& j, arrangement order) {
  if (!j.maps.any()) return;
  const map_args args{parts_.memory, order, j.maps};
  run(map_kernel, over_rows(j, tuning.gather, 4), &args);
}

}  // namespace keepif::detail::gpu
