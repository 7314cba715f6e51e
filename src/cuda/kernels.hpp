// The kernels that are compiled into the library, and their arguments.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include <keepif/detail/cuda/args.hpp>
#include <keepif/detail/cuda/split_args.hpp>
#include <keepif/detail/labelling.hpp>
#include <keepif/detail/selection.hpp>

#include "../index_maps.hpp"

namespace keepif::detail::gpu {

template <class Args>
using kernel = void (*)(Args);

// Strips [first, last).
struct strip_range {
  int first;
  int last;
};

// A verb on many columns launches its mover once for each batch of strips. Only the last launch is
// given `new_count`, and it commits all the counts.
struct move_args {
  scratch memory;
  tiling tiles;
  integers new_count;
  strip_list strips;
};

// The table that receives rows, where that is not the one whose strips are listed.
struct target_table {
  extent size;
  char* data[max_strips];
};

struct compact_args {
  move_args move;
  int pull_rows;  // the most in a tile of kept rows
};

struct extract_args {
  move_args move;
  target_table outbox;
};

struct append_args {
  move_args move;  // of the source
  extent source;
  target_table target;
};

struct partition_args {
  move_args move;
  integers dropped;
  char* spill;
  std::int64_t spill_bytes;
  int widest;  // strip
};

struct map_args {
  scratch memory;
  arrangement order;
  index_maps maps;
  integers new_count;  // given if no rows are to move
};

// Copies a count, or with no `from`, sets it to `value`.
struct count_args {
  control* state;
  integers from;
  integers to;
  std::int64_t value;
};

struct report {
  failure error;
  std::int64_t rows;
};

struct report_args {
  control* state;
  extent table;
  report* out;
};

// Move rows by the plan.
extern const kernel<compact_args> compact_kernel;
extern const kernel<extract_args> extract_kernel;
extern const kernel<partition_args> partition_kernel;
extern const kernel<move_args> hole_fill_kernel;
extern const kernel<map_args> map_kernel;

extern const kernel<route_args> route_kernel;
extern const kernel<append_args> append_kernel;
extern const kernel<count_args> count_kernel;
extern const kernel<report_args> report_kernel;

// The kernels that test rows, with a selector or labels of the library's own in them.
cudaError_t plan_with_range(const selection& selector, const plan_args& args, const launch& config);
cudaError_t sweep_with_range(const selection& selector, const sweep_args& args,
                             const launch& config);
cudaError_t plan_from_mask(const split_common& split, const bounds& table, const launch& config);
cudaError_t tally_array(const input& labels, const tally_args& args, const launch& config);

// With lazy loading, a kernel's first launch would allocate and wait.
template <class... Kernels>
cudaError_t load_kernels(Kernels... kernels) {
  for (const void* each : {reinterpret_cast<const void*>(kernels)...}) {
    cudaFuncAttributes attributes{};
    if (const cudaError_t result = cudaFuncGetAttributes(&attributes, each)) return result;
  }
  return cudaSuccess;
}

cudaError_t load_range_kernels();
cudaError_t load_split_kernels();

}  // namespace keepif::detail::gpu
