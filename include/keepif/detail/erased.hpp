// The one way in which a user's callable crosses into the compiled library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <keepif/detail/macros.hpp>
#include <keepif/parallel.hpp>

namespace keepif::detail {

namespace gpu {
struct kernel;
}

struct erased_callable {
  const void* object = nullptr;  // the callable, with all that it needs to run on a row
  std::size_t bytes = 0;

  // Host: writes a result for each row from `first` on.
  void (*evaluate)(const void* object, std::int64_t first, int rows, void* results) = nullptr;
  bool parallel = false;

  // Device: kernels whose second parameter is the object.
  const gpu::kernel* first_pass = nullptr;
  const gpu::kernel* sweep = nullptr;

  explicit operator bool() const { return object != nullptr; }
};

// It has `static erased_callable erase(const Function&)`; keepif.cuh adds those for device_space.
// Only verbs that can use a sweep say `Sweeps`, so the others do not pay for compiling one.
template <class Space, class Function, bool Sweeps = false>
struct eraser {
  static_assert(sizeof(Function) == 0,
                "keepif: a callable on a device workspace needs <keepif/keepif.cuh> and nvcc; "
                "comparisons such as keepif::greater and masks need neither");
};

template <class Callable, class... Arguments>
KEEPIF_HOST_DEVICE constexpr void require_callable() {
  static_assert(
      requires(Callable& callable, Arguments... arguments) { callable(arguments...); },
      "keepif: this callable cannot take its arguments: a key's element, an element of "
      "each array of an update, or else a row's index");
}

// The callable as many threads at once may call it with `Arguments`.
template <class... Arguments, class Callable>
KEEPIF_HOST_DEVICE auto& for_many_threads(const Callable& callable) {
  if constexpr (is_parallel<Callable>) {
    return for_many_threads<Arguments...>(callable.callable);
  } else if constexpr (requires(Arguments... arguments) { callable(arguments...); }) {
    return callable;
  } else {
    require_callable<Callable, Arguments...>();
    static_assert(std::is_empty_v<Callable>,
                  "keepif: many threads share this callable, so write operator()(...) const, or "
                  "leave out the lambda's `mutable`; keep what it changes behind a pointer");
    return const_cast<Callable&>(callable);  // it has nothing to change
  }
}

// The callable as a host workspace calls it with `Arguments`.
template <class... Arguments, class Callable>
auto& for_host(Callable& callable) {
  if constexpr (is_parallel<std::remove_cv_t<Callable>>) {
    return for_host<Arguments...>(for_many_threads<Arguments...>(callable));
  } else {
#ifdef __CUDACC_EXTENDED_LAMBDA__
    // nvcc would compile the call, and it would return false for every row.
    static_assert(!__nv_is_extended_device_lambda_closure_type(std::remove_cv_t<Callable>),
                  "keepif: a __device__ lambda cannot run on a host workspace; "
                  "make it __host__ __device__, or use keepif::device");
#endif
    require_callable<Callable, Arguments...>();
    return callable;
  }
}

}  // namespace keepif::detail
