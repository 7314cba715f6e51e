// What every verb hands to the compiled library.
#pragma once

#include <cstdint>
#include <initializer_list>

#include <keepif/detail/labelling.hpp>
#include <keepif/detail/selection.hpp>
#include <keepif/options.hpp>
#include <keepif/table.hpp>
#include <keepif/workspace.hpp>

namespace keepif::detail {

struct call {
  std::uint64_t layout;  // first, so that any library finds it
  backend* workspace;
  const table_view& table;
  native_stream stream;
  const option_values& options;
};

constexpr std::uint64_t fingerprint(std::uint64_t hash, std::initializer_list<std::uint64_t> more) {
  for (const std::uint64_t value : more) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return hash;
}

// It differs between headers and a library that would misread each other. Raise the revision when
// anything in detail/ changes its meaning but keeps its size.
inline constexpr int layout_revision = 1;
inline constexpr std::uint64_t layout_version =
    fingerprint(layout_revision, {sizeof(call), sizeof(table_view), sizeof(option_values),
                                  sizeof(selection), sizeof(labelling), sizeof(error_record)});

template <class Space>
call make_call(workspace<Space>& ws, const table_view& t, stream_of<Space> s,
               const options& opts = {}) {
  return {layout_version, ws.backend(), t, s.get(), opts.values()};
}

}  // namespace keepif::detail
