// The labels of `split` with their types erased, as the compiled library takes them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/macros.hpp>
#include <keepif/detail/selection.hpp>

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

// The label in an array whose integers are `bytes` wide.
KEEPIF_HOST_DEVICE inline std::int64_t label_at(const void* array, int bytes, std::int64_t row) {
  if (bytes == 4) return static_cast<const std::int32_t*>(array)[row];
  if (bytes == 1) return std::int64_t{static_cast<const std::int8_t*>(array)[row]};
  if (bytes == 2) return static_cast<const std::int16_t*>(array)[row];
  return static_cast<const std::int64_t*>(array)[row];
}

// Rows that leave are sorted into bins: one for each outbox, then one for the discarded.
inline constexpr int max_bins = max_outboxes + 1;

template <class Label>
KEEPIF_HOST_DEVICE bool is_good_label(Label label, int outboxes) {
  return label >= discard && label < outboxes;
}

// The bin of a row that leaves. A bad label gets that of the discarded.
template <class Label>
KEEPIF_HOST_DEVICE int bin_of_good(Label label, int outboxes) {
  return static_cast<std::make_unsigned_t<Label>>(label) < static_cast<unsigned>(outboxes)
             ? static_cast<int>(label)
             : outboxes;
}

// The same, but -1 if the label is bad or says that the row stays.
KEEPIF_HOST_DEVICE inline int bin_of(std::int64_t label, int outboxes) {
  return label != stay && is_good_label(label, outboxes) ? bin_of_good(label, outboxes) : -1;
}

// The labels that a workspace remembers from a callable. When more rows than this leave, the
// callable is asked about them again.
constexpr std::int64_t remembered_labels(std::int64_t capacity) {
  return std::min({capacity, 400'000 + capacity / 16, std::int64_t{1} << 31});
}

namespace gpu {
struct tally_args;
struct route_args;
}  // namespace gpu

struct labelling {
  input array;                     // of integers, unless there is a callable
  const void* callable = nullptr;  // of a row index
  // Host: the labels of rows first + offsets[i].
  void (*evaluate)(const void* callable, std::int64_t first, const std::uint16_t* offsets, int rows,
                   std::int64_t* labels) = nullptr;
  // Device: each launches its kernel with the callable in it, and returns a cudaError_t.
  int (*tally)(const void* callable, const gpu::tally_args&, const gpu::launch&) = nullptr;
  int (*refill)(const void* callable, const gpu::route_args&, const gpu::launch&) = nullptr;
};

template <class Callable>
struct label_function {};

template <class Callable>
struct binding<host_space, false, label_function<Callable>> {
  static void bind(labelling& erased) {
    require_host_callable<Callable>();
    erased.evaluate = [](const void* callable, std::int64_t first, const std::uint16_t* offsets,
                         int rows, std::int64_t* labels) {
      const auto& label = *static_cast<const Callable*>(callable);
      for (int i = 0; i < rows; ++i) labels[i] = as_label(label(first + offsets[i]));
    };
  }
};

template <class Labels, class = void>
inline constexpr bool is_array = false;
template <class Labels>
inline constexpr bool is_array<Labels, std::void_t<decltype(as_input(std::declval<Labels>()))>> =
    true;

template <class Space, class Labels>
labelling erase_labels(const Labels& labels) {
  labelling erased;
  if constexpr (is_array<const Labels&>) {
    const auto ref = as_input(labels);
    using T = std::remove_cv_t<typename decltype(ref.array)::element>;
    static_cast<void>(&as_label<T>);  // checks the type
    erased.array = make_input("the label array", ref);
    erased.array.external = true;
  } else {
    erased.callable = &labels;
    binding<Space, false, label_function<Labels>>::bind(erased);
  }
  return erased;
}

}  // namespace detail
}  // namespace keepif
