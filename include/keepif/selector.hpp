// Selectors say which rows stay. Each drop_ form is the exact complement of its keep_ form.
#pragma once

#include <type_traits>
#include <utility>

#include <keepif/comparison.hpp>
#include <keepif/detail/array.hpp>
#include <keepif/detail/selection.hpp>

namespace keepif {

namespace detail {

template <class T, class Predicate>
callable_selector<Predicate, const T> select(input_ref<T> key, Predicate predicate, bool keep) {
  return make_selector<const T>(std::move(predicate), keep, make_input("the key", key));
}

template <class T, class Threshold>
comparison_selector select(input_ref<T> key, comparison<Threshold> predicate, bool keep) {
  static_assert(std::is_same_v<std::remove_cv_t<T>, Threshold>,
                "keepif: the threshold must have exactly the key's type, "
                "such as greater(0.5f) for a float key");
  key_test test = predicate.test();
  test.inside = test.inside == keep;
  return {make_input("the key", key), test};
}

template <class T>
comparison_selector select(input_ref<T> key, is_finite_t /*predicate*/, bool keep) {
  return select(key, comparison<std::remove_cv_t<T>>(relation::finite), keep);
}

template <class T>
comparison_selector select_nonzero(input_ref<T> mask, bool keep) {
  static_assert(std::is_integral_v<T>, "keepif: a mask holds bool or integers");
  mask.external = true;
  return {make_input("the mask", mask), {0, 0, 0, !keep}};
}

}  // namespace detail

/// Says that a key is not one of the table's columns, and is meant to stay as it is.
template <detail::array_like Array>
auto external(Array&& key) {
  auto ref = detail::as_input(std::forward<Array>(key));
  ref.external = true;
  return ref;
}

/// Keeps row `i` when `predicate(key[i])`. The key must be a column, or be marked `external`.
template <detail::input_like Key, class Predicate>
auto keep_if(Key&& key, Predicate predicate) {
  return detail::select(detail::as_input(std::forward<Key>(key)), std::move(predicate), true);
}

template <detail::input_like Key, class Predicate>
auto drop_if(Key&& key, Predicate predicate) {
  return detail::select(detail::as_input(std::forward<Key>(key)), std::move(predicate), false);
}

/// Keeps row `i` when `mask[i] != 0`. The mask moves only if it is also a column.
template <detail::input_like Mask>
auto keep_where(Mask&& mask) {
  return detail::select_nonzero(detail::as_input(std::forward<Mask>(mask)), true);
}

template <detail::input_like Mask>
auto drop_where(Mask&& mask) {
  return detail::select_nonzero(detail::as_input(std::forward<Mask>(mask)), false);
}

/// Keeps row `i` when `predicate(i)`. It may read any row, and sees the table as it was.
template <class Predicate>
detail::callable_selector<Predicate> keep_rows(Predicate predicate) {
  return detail::make_selector(std::move(predicate), true);
}

template <class Predicate>
detail::callable_selector<Predicate> drop_rows(Predicate predicate) {
  return detail::make_selector(std::move(predicate), false);
}

}  // namespace keepif
