#pragma once

#include <keepif/table.hpp>
#include <keepif/workspace.hpp>

namespace keepif {

namespace detail {
KEEPIF_API void append(backend* ws, const table_data& t, const table& source, CUstream_st* s);
}

/// Copies the live rows of `source`, which has the same columns, behind those of `t`.
/// If they do not fit, nothing changes and the error gives the capacity needed.
template <class Space>
void append(workspace<Space>& ws, const table& t, const table& source,
            detail::stream_of<Space> s = {}) {
  detail::append(ws.backend(), t.data(), source, s.get());
}

}  // namespace keepif
