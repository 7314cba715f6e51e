#pragma once

#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
KEEPIF_API void compact(const call& c, const selection& selector);
KEEPIF_API void compact_unordered(const call& c, const selection& selector);
}  // namespace detail

/// Moves the kept rows to the front, in order, and sets the count to their number.
template <class Space, detail::selector_like Selector>
void compact(workspace<Space>& ws, const table& t, const Selector& selector, const options& opts,
             detail::stream_of<Space> s = {}) {
  detail::compact(detail::make_call(ws, t.view(), s, opts), detail::erase<Space, true>(selector));
}

template <class Space, detail::selector_like Selector>
void compact(workspace<Space>& ws, const table& t, const Selector& selector,
             detail::stream_of<Space> s = {}) {
  keepif::compact(ws, t, selector, options(), s);
}

/// Keeps the same rows as `compact`, but moves as few as it can: the j-th hole below the new count
/// gets the j-th kept row at or above it.
template <class Space, detail::selector_like Selector>
void compact_unordered(workspace<Space>& ws, const table& t, const Selector& selector,
                       const options& opts, detail::stream_of<Space> s = {}) {
  detail::compact_unordered(detail::make_call(ws, t.view(), s, opts),
                            detail::erase<Space>(selector));
}

template <class Space, detail::selector_like Selector>
void compact_unordered(workspace<Space>& ws, const table& t, const Selector& selector,
                       detail::stream_of<Space> s = {}) {
  keepif::compact_unordered(ws, t, selector, options(), s);
}

}  // namespace keepif
