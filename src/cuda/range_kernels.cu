// The plan and the sweep for compiled comparisons: one of each for every key width.
#include <keepif/detail/cuda/copy.cuh>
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
struct key_test : row_test<in_range, const Bits> {};

// A bit for each key of a vector: whether it is in the range.
template <class Bits>
__device__ unsigned test_vector(const range_test& range, uint4 vector) {
  unsigned bits = 0;
  if constexpr (sizeof(Bits) == 1) {  // never a float, so nothing folds
    const unsigned low = static_cast<Bits>(range.low) * 0x01010101U;
    const unsigned span = static_cast<Bits>(range.span) * 0x01010101U;
    for (const unsigned four : {vector.w, vector.z, vector.y, vector.x}) {
      // The product has the four results in its top bits.
      bits = __funnelshift_l(__vsetleu4(__vsub4(four, low), span) * 0x10204080U, bits, 4);
    }
  } else {
    Bits keys[sizeof vector / sizeof(Bits)];
    memcpy(keys, &vector, sizeof vector);
#pragma unroll
    for (unsigned i = 0; i < sizeof vector / sizeof(Bits); ++i) {
      bits |= unsigned{range.contains(keys[i])} << i;
    }
  }
  return bits;
}

// Overloads the plan's test_words. Aligned keys of a large table are loaded 16 bytes at a time.
template <class Bits>
__device__ unsigned test_words(std::int64_t first, int words, std::int64_t end,
                               const key_test<Bits>& test) {
  const Bits* keys = static_cast<const Bits*>(test.arrays[0]) + first;
  if (words <= tuning::plan_unroll || skew(keys) % 16 != 0 ||
      first + std::int64_t{words} * 32 > end) {
    return gpu::test_words(first, words, end, test);
  }
  constexpr int each = 16 / sizeof(Bits);  // keys in a lane's load, and so words in a warp's
  constexpr int loads = 32 / each;         // and so lanes that share a word
  constexpr int unroll = loads < 4 ? loads : 4;
  unsigned own = 0;
#pragma unroll 1
  for (int j = 0; j < loads && j * each < words; j += unroll) {
    uint4 vectors[unroll] = {};
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      const int at = (j + k) * 32 + lane_index();
      if (at < words * loads) vectors[k] = reinterpret_cast<const uint4*>(keys)[at];
    }
#pragma unroll
    for (int k = 0; k < unroll; ++k) {
      own |= test_vector<Bits>(test.callable.range, vectors[k]) << (j + k) * each;
    }
  }
  unsigned word = 0;
#pragma unroll
  for (int i = 0; i < loads; ++i) {
    const unsigned part = __shfl_sync(all_lanes, own, lane_index() % each * loads + i);
    word = __funnelshift_r(word, part >> lane_index() / each * each, each);
  }
  return lane_index() >= words ? 0 : test.keep ? word : ~word;
}

template <class Bits>
key_test<Bits> test_of(const selection& selector) {
  return {{{*selector.range}, selector.range->inside, {selector.inputs[0].data}}};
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
