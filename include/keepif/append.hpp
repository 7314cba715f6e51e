#pragma once

#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
KEEPIF_API void append(const call& c, const table_view& source);
}

/// Copies the live rows of `source`, which has the same columns, behind those of `t`.
/// If they do not fit, nothing changes and the error gives the capacity needed.
template <class Space>
void append(workspace<Space>& ws, const table& t, const table& source,
            detail::stream_of<Space> s = {}) {
  detail::append(detail::make_call(ws, t.view(), s), source.view());
}

}  // namespace keepif
