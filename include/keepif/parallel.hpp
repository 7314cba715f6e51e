#pragma once

#include <utility>

namespace keepif {

namespace detail {

template <class Callable>
struct parallel_callable {
  Callable callable;
};

template <class Callable>
inline constexpr bool is_parallel = false;
template <class Callable>
inline constexpr bool is_parallel<parallel_callable<Callable>> = true;

}  // namespace detail

/// Says that `callable` is safe to run on several threads at once, in any order. Without it, a host
/// workspace runs a callable on the calling thread, in row order. On a GPU it changes nothing.
template <class Callable>
detail::parallel_callable<Callable> parallel(Callable callable) {
  return {std::move(callable)};
}

}  // namespace keepif
