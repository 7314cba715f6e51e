// Selectors as the kernels call them. A test is given its inputs, in global or in shared memory,
// and an index into them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <keepif/detail/selection.hpp>

namespace keepif::detail::gpu {

template <class Callable, class... Elements>
struct row_test {
  static constexpr int inputs = sizeof...(Elements);

  Callable callable;
  bool keep;  // the result that keeps a row; kernels apply it to whole words of results
  void* arrays[inputs + 1];

  template <class Index>
  __device__ bool operator()(void* const* from, Index index) const {
    return call(from, index, std::index_sequence_for<Elements...>{});
  }

  template <class Index, std::size_t... I>
  __device__ bool call([[maybe_unused]] void* const* from, Index index,
                       std::index_sequence<I...> /*each*/) const {
    require_effective_update<Callable, Elements...>();
    if constexpr (inputs == 0) {
      return static_cast<bool>(callable(std::int64_t{index}));
    } else {
      return static_cast<bool>(callable(static_cast<Elements*>(from[I])[index]...));
    }
  }
};

template <class Callable, class... Elements>
row_test<Callable, Elements...> make_test(const callable_selector<Callable, Elements...>& from) {
  row_test<Callable, Elements...> test{from.callable, from.keep, {}};
  for (int i = 0; i < test.inputs; ++i) test.arrays[i] = from.inputs[i].data;
  return test;
}

}  // namespace keepif::detail::gpu
