// Selectors and labels as the kernels call them.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/labelling.hpp>
#include <keepif/detail/selection.hpp>

namespace keepif::detail::gpu {

// The library's own callables derive from this. They hold no appender.
struct builtin {};

template <class Function>
inline constexpr bool runs_users_code = !std::derived_from<decltype(Function::callable), builtin>;

// An argument of a callable, in its place.
template <class Element, bool Copied>
struct argument {
  Element& place;

  __device__ Element& get() { return place; }
};

// Or a copy that is written back. The compiler must assume that a store to one column changes the
// others, so an update in global memory would otherwise wait for each of its loads in turn.
template <class Element>
  requires(sizeof(Element) <= 16 && std::is_trivially_copy_constructible_v<Element> &&
           std::is_trivially_copy_assignable_v<std::remove_const_t<Element>>)
struct argument<Element, true> {
  Element& place;
  Element copy = place;

  __device__ Element& get() { return copy; }
  __device__ ~argument() {
    if constexpr (!std::is_const_v<Element>) place = copy;
  }
};

// What the callable says of a row. `arrays` are its inputs, in global memory or `OnChip`. Kernels
// apply `keep` themselves, to whole words of results.
template <bool OnChip, class Callable, class... Elements, class Index, std::size_t... I>
__device__ bool test_row(const row_function<Callable, Elements...>& function,
                         [[maybe_unused]] void* const* arrays, Index row,
                         std::index_sequence<I...> /*each*/) {
  if constexpr (sizeof...(Elements) == 0) {
    return static_cast<bool>(for_many_threads<std::int64_t>(function.callable)(std::int64_t{row}));
  } else {
    auto& callable = for_many_threads<Elements&...>(function.callable);
    require_effective_update<decltype(callable), Elements...>();
    constexpr bool copies = !OnChip && !(std::is_const_v<Elements> && ...);
    return static_cast<bool>(
        callable(argument<Elements, copies>{static_cast<Elements*>(arrays[I])[row]}.get()...));
  }
}

template <bool OnChip, class Function, class Index>
__device__ bool test_row(const Function& function, void* const* arrays, Index row) {
  return test_row<OnChip>(function, arrays, row, std::make_index_sequence<Function::inputs>{});
}

template <class Callable, class Map>
__device__ auto label_row(const label_function<Callable, Map>& function, std::int64_t row) {
  return function.map(for_many_threads<std::int64_t>(function.callable)(+row), row);
}

}  // namespace keepif::detail::gpu
