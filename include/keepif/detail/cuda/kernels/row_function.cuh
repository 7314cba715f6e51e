// Selectors and labels as the kernels call them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <keepif/detail/labelling.hpp>
#include <keepif/detail/selection.hpp>

namespace keepif::detail::gpu {

// The library's own callables derive from this. They hold no appender.
struct builtin {};

template <class Function>
inline constexpr bool runs_users_code = !std::derived_from<decltype(Function::callable), builtin>;

// What the callable says of a row. `arrays` are its inputs, in global or in shared memory. Kernels
// apply `keep` themselves, to whole words of results.
template <class Callable, class... Elements, class Index, std::size_t... I>
__device__ bool test_row(const row_function<Callable, Elements...>& function,
                         [[maybe_unused]] void* const* arrays, Index row,
                         std::index_sequence<I...> /*each*/) {
  if constexpr (sizeof...(Elements) == 0) {
    return static_cast<bool>(for_many_threads<std::int64_t>(function.callable)(std::int64_t{row}));
  } else {
    auto& callable = for_many_threads<Elements&...>(function.callable);
    require_effective_update<decltype(callable), Elements...>();
    return static_cast<bool>(callable(static_cast<Elements*>(arrays[I])[row]...));
  }
}

template <class Function, class Index>
__device__ bool test_row(const Function& function, void* const* arrays, Index row) {
  return test_row(function, arrays, row, std::make_index_sequence<Function::inputs>{});
}

template <class Callable, class Map>
__device__ auto label_row(const label_function<Callable, Map>& function, std::int64_t row) {
  return function.map(for_many_threads<std::int64_t>(function.callable)(+row), row);
}

}  // namespace keepif::detail::gpu
