// CUB's in-place select with its tile shape swept, since CUB ships no tuning for tuples. This uses
// CUB's internal interface, which changes between releases; it is written for CUB 3.0.
#include <cub/device/device_select.cuh>

#include "zip.cuh"

namespace bench {

#if CUB_MAJOR_VERSION == 3 && CUB_MINOR_VERSION == 0

namespace {

template <int Threads, int Items, cub::BlockLoadAlgorithm Load>
struct tile_shape {
  struct MaxPolicy : cub::ChainedPolicy<500, MaxPolicy, MaxPolicy> {
    using SelectIfPolicyT = cub::AgentSelectIfPolicy<Threads, Items, Load, cub::LOAD_DEFAULT,
                                                     cub::BLOCK_SCAN_WARP_SCANS,
                                                     cub::detail::no_delay_constructor_t<450>>;
  };
};

template <int Threads, int Items>
using direct = tile_shape<Threads, Items, cub::BLOCK_LOAD_DIRECT>;
template <int Threads, int Items>
using transposed = tile_shape<Threads, Items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;

template <class Row, class Shape>
void add_shape(method_list& methods, gpu_table& t) {
  const auto rows = Row::rows(t.columns);
  using iterator = std::remove_const_t<decltype(rows)>;
  using dispatch = cub::DispatchSelectIf<iterator, cub::NullType*, iterator, std::int64_t*,
                                         row_is<true>, cub::NullType, std::int64_t,
                                         cub::SelectImpl::SelectPotentiallyInPlace, Shape>;
  std::int64_t scratch = 0;
  const auto select = with_scratch(t, scratch, [=, &t](void* memory, std::size_t& size) {
    return dispatch::Dispatch(memory, size, rows, nullptr, rows, t.count, {}, {}, t.rows, t.stream);
  });
  methods.push_back({"cub select, tile shape swept", role::rival, scratch, select});
}

template <class Row, class... Shapes>
void add_shapes(method_list& methods, gpu_table& t) {
  if (t.job.action == verb::compact && Row::fits(*t.job.columns))
    (add_shape<Row, Shapes>(methods, t), ...);
}

}  // namespace

void add_swept_rivals(method_list& methods, gpu_table& t) {
  add_shapes<eight<float>, direct<256, 5>, transposed<256, 5>, direct<384, 3>, transposed<384, 3>,
             direct<128, 7>, transposed<128, 7>, direct<512, 2>, transposed<512, 2>, direct<256, 3>,
             transposed<256, 3>>(methods, t);
  add_shapes<eight<double>, direct<256, 2>, transposed<256, 2>, direct<128, 5>, transposed<128, 5>,
             direct<224, 3>, transposed<224, 3>, direct<512, 1>>(methods, t);
}

#else

void add_swept_rivals(method_list& /*methods*/, gpu_table& /*t*/) {}

#endif

}  // namespace bench
