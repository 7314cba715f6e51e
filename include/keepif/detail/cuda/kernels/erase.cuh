// Compiles a callable into the kernels that run it, and hands them to the library.
#pragma once

#include <keepif/detail/cuda/kernels/count.cuh>
#include <keepif/detail/cuda/kernels/plan.cuh>
#include <keepif/detail/cuda/kernels/sweep.cuh>

namespace keepif::detail {

// Hidden, so that those of different libraries are never merged.
template <class Callable, class... Elements, bool Sweeps>
struct KEEPIF_HIDDEN eraser<device_space, row_function<Callable, Elements...>, Sweeps> {
  using function = row_function<Callable, Elements...>;

  static erased_callable erase(const function& f) {
    static const gpu::kernel plan =
        gpu::erase_kernel(gpu::kernel_layout_version, gpu::plan_kernel<function>, gpu::tuning.plan);
    erased_callable erased{.object = &f, .bytes = sizeof f, .first_pass = &plan};
    // A callable on row indices may read any row, so nothing can move until all are tested.
    if constexpr (Sweeps && sizeof...(Elements) > 0) {
      static const gpu::kernel sweep = gpu::erase_kernel(
          gpu::kernel_layout_version, gpu::sweep_kernel<function>, gpu::tuning.move);
      erased.sweep = &sweep;
    }
    return erased;
  }
};

template <class Callable, class Map>
struct KEEPIF_HIDDEN eraser<device_space, label_function<Callable, Map>> {
  using function = label_function<Callable, Map>;

  static erased_callable erase(const function& f) {
    static const gpu::kernel count = gpu::erase_kernel(
        gpu::kernel_layout_version, gpu::count_kernel<function>, gpu::tuning.count);
    return {.object = &f, .bytes = sizeof f, .first_pass = &count};
  }
};

}  // namespace keepif::detail
