// CUB's in-place select with its tile shape swept, since CUB ships no tuning for tuples.
#include <thrust/iterator/transform_input_output_iterator.h>
#include <cuda/std/functional>
#include <cuda/std/tuple>

#include "tile_shape.cuh"
#include "zip.cuh"

namespace bench {

namespace {

constexpr const char* swept = "cub select, tile shape swept";

template <int Threads, int Items>
using direct = tile_shape<Threads, Items, cub::BLOCK_LOAD_DIRECT>;
template <int Threads, int Items>
using transposed = tile_shape<Threads, Items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;

// What `prepare` does for an update, for one row.
template <class T>
struct negate_row {
  using row = cuda::std::tuple<T, T, T, T, T, T, T, T>;

  __device__ row operator()(const row& values) const {
    return cuda::std::apply([](T key, auto... rest) { return row{key, -rest...}; }, values);
  }
};

template <class Shape, class Rows>
void add_shape(method_list& methods, gpu_table& t, const std::string& name, Rows rows, bool fused) {
  std::int64_t scratch = 0;
  const auto select = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return Shape::select(memory, size, rows, t.count, t.rows, row_is<true>{}, t.stream);
  });
  methods.push_back({name, role::rival, scratch, select});
  methods.back().fused = fused;
}

template <class T, class... Shapes>
void add_shapes(method_list& methods, gpu_table& t) {
  if constexpr (!can_choose_tile_shape) {
    add_unbuilt(methods, swept, "it needs CUB 3.0, or 3.6 or later");
  } else {
    const auto rows = eight<T>::rows(t.columns);
    (add_shape<Shapes>(methods, t, swept, rows, false), ...);
    if (t.job.action != verb::update || t.job.by == selector::heavy) return;

    // CUB reads each row once, so an iterator that updates as it reads fuses the update into the
    // select.
    const auto updated =
        thrust::make_transform_input_output_iterator(rows, negate_row<T>{}, cuda::std::identity{});
    (add_shape<Shapes>(methods, t, std::string(swept) + ", fused", updated, true), ...);
  }
}

}  // namespace

void add_swept_rivals(method_list& methods, gpu_table& t) {
  if (!t.job.only_keeps()) return;
  if (eight<float>::fits(*t.job.columns)) {
    add_shapes<float, direct<256, 5>, transposed<256, 5>, direct<384, 3>, transposed<384, 3>,
               direct<128, 7>, transposed<128, 7>, direct<512, 2>, transposed<512, 2>,
               direct<256, 3>, transposed<256, 3>>(methods, t);
  } else if (eight<double>::fits(*t.job.columns)) {
    add_shapes<double, direct<256, 2>, transposed<256, 2>, direct<128, 5>, transposed<128, 5>,
               direct<224, 3>, transposed<224, 3>, direct<512, 1>>(methods, t);
  } else if (t.columns.count > 1) {
    add_unbuilt(methods, swept, "it is compiled for 8f and 8d only");
  }
}

}  // namespace bench
