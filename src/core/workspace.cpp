#include <keepif/workspace.hpp>

#include <algorithm>
#include <utility>

#include "backend.hpp"
#include "fail.hpp"
#include "paths.hpp"

namespace keepif::detail {

namespace {

// Partition sets aside the smaller side of as many columns at a time as fit, so half of one column
// is enough. Below the floor, more rounds would cost more than the memory is worth.
std::int64_t spill_bytes(const table_view& t) {
  constexpr std::int64_t floor = 16 << 20;
  const std::int64_t rows = t.capacity() / 2;
  const std::int64_t all_columns = std::min(rows, floor) * std::min(t.row_bytes + 15, floor);
  return std::max({rows * t.widest(), std::min(all_columns, floor), std::int64_t{1}});
}

limits limits_for(const table& t, const workspace_request& request) {
  return {t.capacity(), t.view().widest(), request.with_spill ? spill_bytes(t.view()) : 0};
}

thread_local path_record noted;

}  // namespace

void note(path taken) { noted[taken] = true; }

path_record take_paths(backend* ws) {
  path_record taken = std::exchange(noted, {});
  ws->take_paths(taken);
  return taken;
}

void backend::check_address(const void* address, const char* name, native_stream stream,
                            int column) const {
  std::optional<diagnosis> found = unusable(address, stream);
  if (!found) return;
  found->problem = text("{} {}", name, found->problem);
  found->columns[0] = column;
  fail(*found);
}

void backend_deleter::operator()(backend* doomed) const noexcept { delete doomed; }

std::size_t required_bytes(const table& t, const workspace_request& request) {
  const limits serves = limits_for(t, request);
  return request.on_device ? device_scratch_bytes(serves) : host_scratch_bytes(serves);
}

backend* make_backend(const table& t, const workspace_request& request) {
  if (request.borrowed) {
    const auto needed = static_cast<std::int64_t>(required_bytes(t, request));
    if (request.scratch == nullptr) fail(errc::invalid_argument, "the scratch is a null pointer");
    if (request.scratch_bytes < static_cast<std::size_t>(needed)) {
      fail({.code = errc::workspace_too_small,
            .problem =
                text("the scratch holds {} bytes but {} are needed", request.scratch_bytes, needed),
            .remedy = "size it with keepif::required_bytes",
            .needed = needed,
            .capacity = static_cast<std::int64_t>(request.scratch_bytes)});
    }
    if (touches(t.view(), {request.scratch, needed})) {
      fail(errc::overlap, "the scratch overlaps the table");
    }
  }
  const auto make = request.on_device ? make_device_backend : make_host_backend;
  return make(limits_for(t, request), request.scratch).release();
}

std::size_t scratch_bytes(const backend* ws) noexcept {
  return ws != nullptr ? ws->scratch_region.end - ws->scratch_region.begin : 0;
}

const int* failed_flag(backend* ws) noexcept {
  return ws != nullptr ? &ws->errors()->failed : nullptr;
}

}  // namespace keepif::detail
