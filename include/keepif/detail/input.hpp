// An array with one element a row that a verb reads: a key, a mask or labels.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <keepif/detail/array.hpp>

namespace keepif::detail {

struct input {
  const char* name = "";  // for messages
  void* data = nullptr;
  std::int64_t length = unknown_length;
  std::int64_t bytes = 0;
  std::int64_t alignment = 1;
  bool external = false;  // it need not be a column
  bool written = false;
};

// The same while its type is still known.
template <class T>
struct input_ref {
  using element = T;
  array_ref<T> array;
  bool external;
};

template <class T>
input_ref<T> as_input(input_ref<T> ref) {
  return ref;
}

template <array_like Array>
input_ref<element_t<Array>> as_input(Array&& array) {
  return {as_array(std::forward<Array>(array)), false};
}

template <class Array>
concept input_like = requires(Array& array) { as_input(array); };

template <class T>
input make_input(const char* name, input_ref<T> ref, bool written = false) {
  static_assert(!std::is_void_v<T>, "keepif: a key needs a type; cast the void*");
  void* data = const_cast<std::remove_cv_t<T>*>(ref.array.data);
  return {name, data, ref.array.length, sizeof(T), alignof(T), ref.external, written};
}

}  // namespace keepif::detail
