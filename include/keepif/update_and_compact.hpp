#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include <keepif/compact.hpp>
#include <keepif/detail/selection.hpp>

namespace keepif {

namespace detail {

template <class Step, class... Elements>
callable_selector<Step, Elements...> make_update(Step step, input_ref<Elements>... columns) {
  static_assert((!std::is_const_v<Elements> || ...),
                "keepif: update_and_compact needs a column that is not const; to filter alone, "
                "use compact");
  return make_selector<Elements...>(
      std::move(step), true,
      make_input("an array to update", columns, !std::is_const_v<Elements>)...);
}

}  // namespace detail

/// Calls `step(columns[i]...)` on each live row. It gets references, may change them, and returns
/// whether the row lives. Then compacts the whole table, in the same trip through memory.
template <class Space, class... Columns, class Step>
void update_and_compact(workspace<Space>& ws, const table& t, const std::tuple<Columns...>& columns,
                        Step step, const options& opts, detail::stream_of<Space> s = {}) {
  static_assert((!detail::owns_elements<Columns> && ...),
                "keepif: this tuple holds a copy of a container; use std::tie or pointers");
  const auto update = std::apply(
      [&](auto&... each) {
        return detail::make_update(std::move(step), detail::as_input(each)...);
      },
      columns);
  keepif::compact(ws, t, update, opts, s);
}

template <class Space, class... Columns, class Step>
void update_and_compact(workspace<Space>& ws, const table& t, const std::tuple<Columns...>& columns,
                        Step step, detail::stream_of<Space> s = {}) {
  keepif::update_and_compact(ws, t, columns, std::move(step), options(), s);
}

}  // namespace keepif
