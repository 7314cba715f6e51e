#pragma once

#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
KEEPIF_API void extract(const call& c, const selection& selector, const table_view& outbox);
}

/// Compacts `t` and appends the dropped rows, in order, to `outbox`, which has the same columns.
/// If they do not fit, nothing changes and the error gives the capacity needed.
template <class Space, detail::selector_like Selector>
void extract(workspace<Space>& ws, const table& t, const Selector& selector, const table& outbox,
             const options& opts, detail::stream_of<Space> s = {}) {
  detail::extract(detail::make_call(ws, t.view(), s, opts), detail::erase<Space>(selector),
                  outbox.view());
}

template <class Space, detail::selector_like Selector>
void extract(workspace<Space>& ws, const table& t, const Selector& selector, const table& outbox,
             detail::stream_of<Space> s = {}) {
  keepif::extract(ws, t, selector, outbox, options(), s);
}

}  // namespace keepif
