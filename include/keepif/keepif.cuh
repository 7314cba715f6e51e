// keepif for nvcc: all of keepif.hpp, and the verbs also run your own callables on the GPU.
#pragma once

#ifndef __CUDACC__
#error "keepif.cuh needs a CUDA compiler; include <keepif/keepif.hpp> in C++ files"
#endif

#include <keepif/detail/cuda/launch.hpp>
#include <keepif/detail/cuda/plan.cuh>
#include <keepif/detail/cuda/route.cuh>
#include <keepif/detail/cuda/row_test.cuh>
#include <keepif/detail/cuda/sweep.cuh>
#include <keepif/detail/cuda/tally.cuh>
#include <keepif/keepif.hpp>

namespace keepif::detail {

template <bool Sweeps, class Callable, class... Elements>
struct KEEPIF_HIDDEN binding<device_space, Sweeps, callable_selector<Callable, Elements...>> {
  using test = gpu::row_test<Callable, Elements...>;

  static test test_of(const void* selector) {
    return gpu::make_test(*static_cast<const callable_selector<Callable, Elements...>*>(selector));
  }

  static int plan(const void* selector, const gpu::plan_args& args, const gpu::launch& config) {
    return gpu::launch_kernel(gpu::plan_kernel<test>, config, args, test_of(selector));
  }

  static int sweep(const void* selector, const gpu::sweep_args& args, const gpu::launch& config) {
    return gpu::launch_kernel(gpu::sweep_kernel<test>, config, args, test_of(selector));
  }

  static void bind(selection& erased) {
    erased.plan = plan;
    // A callable on row indices may read any row, so nothing can move until all are tested.
    if constexpr (Sweeps && sizeof...(Elements) > 0) erased.sweep = sweep;
  }
};

template <class Callable>
struct KEEPIF_HIDDEN binding<device_space, false, label_function<Callable>> {
  static int tally(const void* callable, const gpu::tally_args& args, const gpu::launch& config) {
    return gpu::launch_kernel(gpu::tally_kernel<Callable>, config, args,
                              *static_cast<const Callable*>(callable));
  }

  static int refill(const void* callable, const gpu::route_args& args, const gpu::launch& config) {
    return gpu::launch_kernel(gpu::refill_kernel<Callable>, config, args,
                              *static_cast<const Callable*>(callable));
  }

  static void bind(labelling& erased) {
    erased.tally = tally;
    erased.refill = refill;
  }
};

}  // namespace keepif::detail
