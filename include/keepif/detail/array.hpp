// Reduces the ways in which users hold an array to an address and, where it is known, a length.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include <keepif/detail/strides.hpp>

namespace keepif::detail {

inline constexpr std::int64_t unknown_length = -1;

template <class T>
struct array_ref {
  using element = T;
  T* data;
  std::int64_t length;
};

template <class T>
  requires(!std::is_function_v<T>)
T* raw_pointer(T* pointer) {
  return pointer;
}

// thrust::device_ptr, std::unique_ptr and the like.
template <class Fancy>
  requires std::is_pointer_v<decltype(std::declval<const Fancy&>().get())>
auto raw_pointer(const Fancy& pointer) {
  return pointer.get();
}

template <class Array>
concept container = requires(Array& array) {
  raw_pointer(array.data());
  array.size();
};

template <class Array>
concept array_like = container<Array> || requires(Array& array) { raw_pointer(array); };

// Whether copying an `Array` copies its elements. A view hands out the same pointer whether or not
// it is const; an owner does not.
template <class Array>
concept owns_elements = !std::is_reference_v<Array> && requires(Array& array) {
  requires !std::same_as<decltype(array.data()), decltype(std::as_const(array).data())>;
};

// The elements of a container that lie between data() and its element `index`. It compares
// addresses and reads nothing, so the container may be on a GPU.
template <class Container>
std::int64_t offset_of(Container& array, std::int64_t index) {
  const auto* first = raw_pointer(array.data());
  if constexpr (requires { raw_pointer(&array[index]) - first; }) {
    return raw_pointer(&array[index]) - first;
  } else if constexpr (requires { raw_pointer(&array(index)) - first; }) {
    return raw_pointer(&array(index)) - first;
  } else if constexpr (requires { raw_pointer(&*std::next(array.begin(), index)) - first; }) {
    return raw_pointer(&*std::next(array.begin(), index)) - first;
  } else {
    return index;
  }
}

// Having data() and size() does not make a view contiguous, so it is asked all that it can tell.
template <class Container>
std::int64_t checked_length(Container& array, const row_layout& layout) {
  const auto size = static_cast<std::int64_t>(array.size());
  if constexpr (reports_strides<Container>) {
    return check_view(shape_of(array), layout);
  } else if constexpr (requires { requires std::contiguous_iterator<decltype(array.begin())>; }) {
    return size;
  } else {
    if (size > 1 && (offset_of(array, 1) != 1 || offset_of(array, size - 1) != size - 1)) {
      refuse_scattered_view();
    }
    return size;
  }
}

template <array_like Array>
auto as_array(Array&& array, [[maybe_unused]] const row_layout& layout = {}) {
  using plain = std::remove_reference_t<Array>;
  if constexpr (std::is_array_v<plain>) {
    return array_ref<std::remove_extent_t<plain>>{array, std::extent_v<plain>};
  } else if constexpr (container<Array>) {
    static_assert(!owns_elements<Array>,
                  "keepif: a temporary container would be gone before it is used");
    auto* data = raw_pointer(array.data());
    return array_ref<std::remove_pointer_t<decltype(data)>>{data, checked_length(array, layout)};
  } else {
    auto* data = raw_pointer(array);
    return array_ref<std::remove_pointer_t<decltype(data)>>{data, unknown_length};
  }
}

template <array_like Array>
using element_t = decltype(as_array(std::declval<Array>()))::element;

}  // namespace keepif::detail
