#pragma once

#include <keepif/detail/selection.hpp>
#include <keepif/options.hpp>
#include <keepif/table.hpp>
#include <keepif/workspace.hpp>

namespace keepif::detail {

// The arguments that every filtering verb has.
struct call {
  backend* workspace;
  const table_data& table;
  const option_values& options;
  CUstream_st* stream;
};

template <class Space>
call make_call(workspace<Space>& ws, const table& t, const options& opts, stream_of<Space> s) {
  return {ws.backend(), t.data(), opts.values(), s.get()};
}

}  // namespace keepif::detail
