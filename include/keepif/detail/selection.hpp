// Selectors, and the form without types in which the compiled library takes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <keepif/detail/erased.hpp>
#include <keepif/detail/input.hpp>
#include <keepif/detail/key_test.hpp>
#include <keepif/workspace.hpp>

namespace keepif::detail {

// A callable that gets the row's element of each array or, with no arrays, the row's index.
template <class Callable, class... Elements>
struct row_function {
  static constexpr int inputs = sizeof...(Elements);

  mutable Callable callable;
  bool keep;                 // the result that keeps a row
  void* arrays[inputs + 1];  // one spare: an array cannot be empty
};

// A compiled comparison on one array.
struct comparison_selector {
  input key;
  key_test test;
};

template <class Callable, class... Elements>
struct callable_selector {
  row_function<Callable, Elements...> function;
  input inputs[sizeof...(Elements) + 1];
};

template <class... Elements, class Callable, class... Inputs>
callable_selector<Callable, Elements...> make_selector(Callable callable, bool keep,
                                                       const Inputs&... inputs) {
  return {{std::move(callable), keep, {inputs.data...}}, {inputs...}};
}

struct selection {
  std::span<const input> inputs;
  const key_test* comparison = nullptr;  // or else there is a callable
  erased_callable callable{};            // its results on the host are bytes: 1 keeps a row
};

// An update that accepts temporaries for all its arguments cannot be changing any of them.
template <class Callable, class... Elements>
KEEPIF_HOST_DEVICE constexpr void require_effective_update() {
  if constexpr ((!std::is_const_v<Elements> || ...)) {
    static_assert(!std::is_invocable_v<Callable, Elements&&...>,
                  "keepif: this update function takes every argument by value, so its changes "
                  "would be lost; take those that it changes as T& or auto&");
  }
}

// The arrays have been checked to be apart. Inlining would lose that, and with it the vector loop.
template <class Callable, class... Elements>
[[gnu::noinline]] void evaluate_rows(Callable& callable, bool wanted, std::int64_t first, int rows,
                                     std::uint8_t* __restrict keep,
                                     Elements* __restrict... arrays) {
  require_effective_update<Callable&, Elements...>();
  const auto test = [&callable, wanted]([[maybe_unused]] std::int64_t row, Elements&... elements) {
    if constexpr (sizeof...(Elements) == 0) {
      return static_cast<bool>(callable(row)) == wanted;
    } else {
      return static_cast<bool>(callable(elements...)) == wanted;
    }
  };
  constexpr int unroll = 64;  // a fixed trip count lets compilers vectorise at -O2
  int i = 0;
  for (; i + unroll <= rows; i += unroll) {
    for (int j = 0; j < unroll; ++j) keep[i + j] = test(first + i + j, arrays[first + i + j]...);
  }
  for (; i < rows; ++i) keep[i] = test(first + i, arrays[first + i]...);
}

template <class Callable, class... Elements, bool Sweeps>
struct eraser<host_space, row_function<Callable, Elements...>, Sweeps> {
  using function = row_function<Callable, Elements...>;

  template <std::size_t... I>
  static void evaluate(const function& f, std::int64_t first, int rows, std::uint8_t* keep,
                       std::index_sequence<I...> /*each*/) {
    if constexpr (sizeof...(I) == 0) {
      evaluate_rows(for_host<std::int64_t&>(f.callable), f.keep, first, rows, keep);
    } else {
      evaluate_rows(for_host<Elements&...>(f.callable), f.keep, first, rows, keep,
                    static_cast<Elements*>(f.arrays[I])...);
    }
  }

  static erased_callable erase(const function& f) {
    const auto erased = [](const void* object, std::int64_t first, int rows, void* keep) {
      evaluate(*static_cast<const function*>(object), first, rows, static_cast<std::uint8_t*>(keep),
               std::index_sequence_for<Elements...>{});
    };
    return {&f, sizeof f, erased, is_parallel<Callable>};
  }
};

template <class Space, bool Sweeps = false>
selection erase(const comparison_selector& selector) {
  return {{&selector.key, 1}, &selector.test};
}

template <class Space, bool Sweeps = false, class Callable, class... Elements>
selection erase(const callable_selector<Callable, Elements...>& selector) {
  return {{selector.inputs, sizeof...(Elements)},
          nullptr,
          eraser<Space, row_function<Callable, Elements...>, Sweeps>::erase(selector.function)};
}

// The selectors that the verbs take.
template <class Selector>
concept selector_like = requires(const Selector& given) { erase<host_space>(given); };

}  // namespace keepif::detail
