// Selectors with their types erased, as the compiled library takes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/array.hpp>
#include <keepif/detail/macros.hpp>
#include <keepif/detail/range_test.hpp>
#include <keepif/workspace.hpp>

namespace keepif::detail {

// An array with one element a row that a selector reads.
struct input {
  const char* name = "";  // for messages
  void* data = nullptr;
  std::int64_t length = unknown_length;
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
  bool external = false;  // it need not be a column
  bool written = false;
};

// An array as the user names it to a selector.
template <class T>
struct input_ref {
  array_ref<T> array;
  bool external;
};

template <class T>
input_ref<T> as_input(input_ref<T> ref) {
  return ref;
}

template <class Array, class T = element_t<Array>>
input_ref<T> as_input(Array&& array) {
  return {as_array(std::forward<Array>(array)), false};
}

template <class T>
input make_input(const char* name, input_ref<T> ref, bool written = false) {
  static_assert(!std::is_void_v<T>, "keepif: a key needs a type; cast the void*");
  void* data = const_cast<std::remove_cv_t<T>*>(ref.array.data);
  return {name, data, ref.array.length, sizeof(T), alignof(T), ref.external, written};
}

// A compiled comparison on one array.
struct range_selector {
  input key;
  range_test test;
};

// A user's callable. It gets the row's element of each input or, with no inputs, the row's index.
template <class Callable, class... Elements>
struct callable_selector {
  Callable callable;
  bool keep;                              // the result that keeps a row
  input inputs[sizeof...(Elements) + 1];  // one spare: an array cannot be empty
};

namespace gpu {
struct launch;
struct plan_args;
struct sweep_args;
}  // namespace gpu

struct selection {
  const input* inputs = nullptr;
  int input_count = 0;
  const range_test* range = nullptr;  // set for a compiled comparison; the rest for a callable
  const void* selector = nullptr;
  // Host: sets keep[0, rows) to 0 or 1 for the rows from `first` on.
  void (*evaluate)(const void* selector, std::int64_t first, int rows,
                   std::uint8_t* keep) = nullptr;
  // Device: each launches its kernel with the callable in it, and returns a cudaError_t.
  int (*plan)(const void* selector, const gpu::plan_args&, const gpu::launch&) = nullptr;
  int (*sweep)(const void* selector, const gpu::sweep_args&, const gpu::launch&) = nullptr;
};

template <class Callable>
constexpr void require_host_callable() {
#ifdef __CUDACC_EXTENDED_LAMBDA__
  // nvcc would compile the call, and it would return false for every row.
  static_assert(!__nv_is_extended_device_lambda_closure_type(Callable),
                "keepif: a __device__ lambda cannot run on a host workspace; "
                "make it __host__ __device__, or use keepif::device");
#endif
}

// An update that accepts temporaries for all its arguments cannot be changing any of them.
template <class Callable, class... Elements>
KEEPIF_HOST_DEVICE constexpr void require_effective_update() {
  if constexpr ((!std::is_const_v<Elements> || ...)) {
    static_assert(!std::is_invocable_v<const Callable&, Elements&&...>,
                  "keepif: this update function takes every argument by value, so its changes "
                  "would be lost; take those that it changes as T& or auto&");
  }
}

// The arrays have been checked to be apart. Inlining would lose that, and with it the vector loop.
template <class Callable, class... Elements>
__attribute__((noinline)) void evaluate_rows(const Callable& callable, bool wanted,
                                             std::int64_t first, int rows,
                                             std::uint8_t* __restrict keep,
                                             Elements* __restrict... arrays) {
  const auto test = [&callable, wanted]([[maybe_unused]] std::int64_t row, Elements&... elements) {
    if constexpr (sizeof...(Elements) == 0) {
      return static_cast<bool>(callable(row)) == wanted;
    } else {
      return static_cast<bool>(callable(elements...)) == wanted;
    }
  };
  constexpr int group = 64;  // a fixed trip count lets compilers vectorise at -O2
  int i = 0;
  for (; i + group <= rows; i += group) {
    for (int j = 0; j < group; ++j) keep[i + j] = test(first + i + j, arrays[first + i + j]...);
  }
  for (; i < rows; ++i) keep[i] = test(first + i, arrays[first + i]...);
}

template <class Callable, class... Elements, std::size_t... I>
void evaluate_on_host(const callable_selector<Callable, Elements...>& selector, std::int64_t first,
                      int rows, std::uint8_t* keep, std::index_sequence<I...> /*each*/) {
  require_host_callable<Callable>();
  require_effective_update<Callable, Elements...>();
  evaluate_rows(selector.callable, selector.keep, first, rows, keep,
                static_cast<Elements*>(selector.inputs[I].data)...);
}

// keepif.cuh specialises this for device_space. `Sweeps` says whether the verb can use the
// one-launch kernel, so that the others do not pay for compiling it.
template <class Space, bool Sweeps, class Selector>
struct binding {
  static_assert(sizeof(Selector) == 0,
                "keepif: a callable on a device workspace needs <keepif/keepif.cuh> and nvcc; "
                "comparisons such as keepif::greater and masks need neither");
};

template <bool Sweeps, class Callable, class... Elements>
struct binding<host_space, Sweeps, callable_selector<Callable, Elements...>> {
  static void bind(selection& erased) {
    erased.evaluate = [](const void* selector, std::int64_t first, int rows, std::uint8_t* keep) {
      evaluate_on_host(*static_cast<const callable_selector<Callable, Elements...>*>(selector),
                       first, rows, keep, std::index_sequence_for<Elements...>{});
    };
  }
};

template <class Space, bool Sweeps = false>
selection erase(const range_selector& selector) {
  return {&selector.key, 1, &selector.test};
}

template <class Space, bool Sweeps = false, class Callable, class... Elements>
selection erase(const callable_selector<Callable, Elements...>& selector) {
  selection erased{selector.inputs, sizeof...(Elements), nullptr, &selector};
  binding<Space, Sweeps, callable_selector<Callable, Elements...>>::bind(erased);
  return erased;
}

}  // namespace keepif::detail
