#pragma once

#include <utility>

#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
KEEPIF_API void select_indices(const call& c, const selection& selector, const integers& indices,
                               const integers& count);
}

/// Writes the indices of the kept rows, in order, and their number. The table is not changed.
template <class Space, detail::selector_like Selector, class Indices, class Count>
void select_indices(workspace<Space>& ws, const table& t, const Selector& selector,
                    Indices&& indices, Count&& count, const options& opts,
                    detail::stream_of<Space> s = {}) {
  detail::select_indices(detail::make_call(ws, t.view(), s, opts),
                         detail::erase<Space, true>(selector),
                         detail::as_integers(std::forward<Indices>(indices)),
                         detail::as_integers(std::forward<Count>(count)));
}

template <class Space, detail::selector_like Selector, class Indices, class Count>
void select_indices(workspace<Space>& ws, const table& t, const Selector& selector,
                    Indices&& indices, Count&& count, detail::stream_of<Space> s = {}) {
  keepif::select_indices(ws, t, selector, std::forward<Indices>(indices),
                         std::forward<Count>(count), options(), s);
}

}  // namespace keepif
