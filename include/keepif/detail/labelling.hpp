// Where rows go in `split` and `mpi::migrate`, and the form without types in which the compiled
// library takes that.
#pragma once

#include <cstdint>
#include <type_traits>

#include <keepif/detail/erased.hpp>
#include <keepif/detail/input.hpp>
#include <keepif/workspace.hpp>

namespace keepif {

/// The label of a row that stays in the table.
inline constexpr int stay = -1;
/// The label of a row that leaves the table and goes nowhere.
inline constexpr int discard = -2;
inline constexpr int max_outboxes = 64;

namespace detail {

// Labels are read as signed, so that `stay` survives being stored in an unsigned type.
template <class T>
KEEPIF_HOST_DEVICE auto as_label(T value) {
  static_assert((std::is_integral_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool>,
                "keepif: a label is an integer: keepif::stay, keepif::discard or an outbox index");
  return +static_cast<std::make_signed_t<T>>(value);
}

template <class Label>
KEEPIF_HOST_DEVICE bool is_good_label(Label label, int outboxes) {
  return label >= discard && label < outboxes;
}

// Rows that leave are sorted into bins: one for each outbox, then one for the discarded.
inline constexpr int max_bins = max_outboxes + 1;

// The bin of a row that leaves. A bad label gets that of the discarded.
template <class Label>
KEEPIF_HOST_DEVICE int bin_of(Label label, int outboxes) {
  return static_cast<std::make_unsigned_t<Label>>(label) < static_cast<unsigned>(outboxes)
             ? static_cast<int>(label)
             : outboxes;
}

// A map turns the user's value for a row into its label. This is that of `split`.
struct plain_labels {
  static constexpr const char* array_name = "the label array";

  // Whether the row is known to stay, at little cost.
  template <class T>
  [[nodiscard]] static bool stays(T value) {
    return as_label(value) == stay;
  }

  template <class T>
  KEEPIF_HOST_DEVICE auto operator()(T value, std::int64_t /*row*/) const {
    return as_label(value);
  }
};

// The label of a row is map(callable(row), row). On the host, `Callable` is a reference.
template <class Callable, class Map>
struct label_function {
  Callable callable;
  Map map;
};

struct labelling {
  input array;                 // of integers, unless there is a callable
  erased_callable callable{};  // its results on the host are 64-bit labels
};

template <class Callable, class Map>
struct eraser<host_space, label_function<Callable&, Map>> {
  using function = label_function<Callable&, Map>;

  static void evaluate(const void* object, std::int64_t first, int rows, void* results) {
    const auto& f = *static_cast<const function*>(object);
    auto& callable = for_host<std::int64_t>(f.callable);
    const Map map = f.map;
    auto* __restrict labels = static_cast<std::int64_t*>(results);
    // Apart from the map, a simple callable is vectorised; and so is a step in which all rows stay.
    constexpr int step = 16;
    int i = 0;
    for (; i + step <= rows; i += step) {
      std::remove_cvref_t<decltype(callable(+first))> values[step];
      for (int k = 0; k < step; ++k) values[k] = callable(first + i + k);
      int leaving = 0;
      for (const auto value : values) leaving |= map.stays(value) ? 0 : 1;
      for (int k = 0; k < step; ++k) labels[i + k] = stay;
      for (int k = 0; k < step && leaving != 0; ++k) labels[i + k] = map(values[k], first + i + k);
    }
    for (; i < rows; ++i) labels[i] = map(callable(first + i), first + i);
  }

  static erased_callable erase(const function& f) {
    return {&f, sizeof f, evaluate, is_parallel<std::remove_cv_t<Callable>>};
  }
};

// Gives an `input` for an array, and a label_function for anything else.
template <class Space, class Labels, class Map>
auto make_labels(Labels& labels, const Map& map) {
  if constexpr (input_like<Labels>) {
    auto ref = as_input(labels);
    using T = std::remove_cv_t<typename decltype(ref)::element>;
    static_cast<void>(&Map::template operator()<T>);  // its static assertions check the type
    ref.external = true;
    return make_input(Map::array_name, ref);
  } else if constexpr (on_device<Space>) {
    return label_function<std::remove_cv_t<Labels>, Map>{labels, map};
  } else {
    return label_function<Labels&, Map>{labels, map};
  }
}

template <class Space>
labelling erase(const input& array) {
  return {array};
}

template <class Space, class Callable, class Map>
labelling erase(const label_function<Callable, Map>& function) {
  return {{}, eraser<Space, label_function<Callable, Map>>::erase(function)};
}

}  // namespace detail
}  // namespace keepif
