// The plan and the sweep for compiled comparisons: one of each for every key width.
#include <keepif/detail/cuda/launch.hpp>
#include <keepif/detail/cuda/plan.cuh>
#include <keepif/detail/cuda/row_test.cuh>
#include <keepif/detail/cuda/sweep.cuh>

#include "../key_width.hpp"
#include "kernels.hpp"

namespace keepif::detail::gpu {

namespace {

struct in_range {
  range_test range;

  template <class Bits>
  __device__ bool operator()(Bits key) const {
    return range.contains(key);
  }
};

template <class Bits>
using key_test = row_test<in_range, const Bits>;

template <class Bits>
key_test<Bits> test_of(const selection& selector) {
  return {{*selector.range}, selector.range->inside, {selector.inputs[0].data}};
}

}  // namespace

cudaError_t plan_with_range(const selection& selector, const plan_args& args,
                            const launch& config) {
  return with_key_width(selector.inputs[0].bytes, [&](auto bits) {
    using Bits = decltype(bits);
    return launch_kernel(plan_kernel<key_test<Bits>>, config, args, test_of<Bits>(selector));
  });
}

cudaError_t sweep_with_range(const selection& selector, const sweep_args& args,
                             const launch& config) {
  return with_key_width(selector.inputs[0].bytes, [&](auto bits) {
    using Bits = decltype(bits);
    return launch_kernel(sweep_kernel<key_test<Bits>>, config, args, test_of<Bits>(selector));
  });
}

cudaError_t load_range_kernels() {
  return for_each_key_width([](auto bits) {
    using test = key_test<decltype(bits)>;
    return load_kernels(plan_kernel<test>, sweep_kernel<test>);
  });
}

}  // namespace keepif::detail::gpu
