// Writes the index maps of a plan.
#include "kernels.hpp"
#include "plan_reader.cuh"

namespace keepif::detail::gpu {

namespace {

// One warp maps `words` words from row `first`; place(row, kept, stable_destination) is the new
// row.
template <class Place>
__device__ void map_words(const map_args& args, const plan_reader& reader, std::int64_t first,
                          int words, Place place) {
  const int rows = rows_in_tile(first, reader.plan.rows.end, words * 32);
  const unsigned word = lane_index() * 32 < rows ? reader.mask_from(first)[lane_index()] : 0;
  const std::int64_t to = reader.destination(first);
  int kept = 0;
#pragma unroll 2
  for (int j = 0; j * 32 < rows; ++j) {
    const unsigned bits = __shfl_sync(all_lanes, word, j);
    const int offset = j * 32 + lane_index();
    if (offset < rows) {
      const bool keep = (bits >> lane_index() & 1) != 0;
      args.maps.record(first + offset,
                       place(first + offset, keep, to + (kept + lanes_before(bits))));
    }
    kept += __popc(bits);
  }
}

template <class Place>
__device__ void map_all(const map_args& args, const plan_reader& reader, Place place) {
  const row_range rows = reader.plan.rows;
  const std::int64_t grid_threads = std::int64_t{gridDim.x} * threads;
  const std::int64_t thread = std::int64_t{blockIdx.x} * threads + thread_index();
  for (std::int64_t row = thread; row < rows.begin; row += grid_threads) args.maps.record(row, row);

  // A small table is spread over more warps.
  int words = 32;
  while (words > 4 && grid_threads * words > rows.end - rows.begin) words /= 2;
  for (std::int64_t first = rows.begin + (thread - lane_index()) * words; first < rows.end;
       first += grid_threads * words) {
    map_words(args, reader, first, words, place);
  }
}

__global__ void __launch_bounds__(threads, resident_blocks(tuning::plan_blocks_per_sm))
    write_maps(const __grid_constant__ map_args args) {
  const plan_summary* plan = open_plan(*args.memory.state);
  if (plan == nullptr) return;
  const std::int64_t count = plan->kept;
  if (blockIdx.x == 0 && thread_index() == 0 && args.new_count.given()) args.new_count.store(count);

  const plan_reader reader{args.memory, *plan};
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

}  // namespace

const kernel<map_args> map_kernel = write_maps;

}  // namespace keepif::detail::gpu
