// The compiled side of each verb: check the arguments, then hand over to the back end.
#include <keepif/keepif.hpp>

#include "backend.hpp"
#include "fail.hpp"
#include "validate.hpp"

namespace keepif::detail {

namespace {

job check_filter(backend& ws, const call& c, const selection& selector, outbox_list outboxes = {},
                 const integers& dropped = {}) {
  const job checked = check_call(ws, c, outboxes, dropped);
  check_inputs(ws, c.table, selector.inputs, selector.input_count);
  return checked;
}

}  // namespace

void compact(const call& c, const selection& selector) {
  backend& ws = ready(c.workspace);
  ws.compact(check_filter(ws, c, selector), selector);
}

void compact_unordered(const call& c, const selection& selector) {
  backend& ws = ready(c.workspace);
  ws.compact_unordered(check_filter(ws, c, selector), selector);
}

void partition(const call& c, const selection& selector, const integers& dropped) {
  backend& ws = ready(c.workspace);
  if (ws.serves.spill_bytes == 0) {
    fail(errc::workspace_too_small,
         "partition needs a spill area; make the workspace with keepif::for_partition");
  }
  ws.partition(check_filter(ws, c, selector, {}, dropped), selector, dropped);
}

void extract(const call& c, const selection& selector, const table& outbox) {
  backend& ws = ready(c.workspace);
  ws.extract(check_filter(ws, c, selector, {&outbox, 1}), selector, outbox.data());
}

void split(const call& c, const labelling& labels, const table* outboxes, std::size_t count) {
  backend& ws = ready(c.workspace);
  if (count > max_outboxes) {
    throw error(errc::invalid_argument,
                text("split was given ", count, " outboxes but the limit is ", max_outboxes),
                static_cast<std::int64_t>(count), max_outboxes);
  }
  const outbox_list list{outboxes, static_cast<int>(count)};
  const job checked = check_call(ws, c, list);
  if (labels.callable == nullptr) {
    check_inputs(ws, c.table, &labels.array, 1);
    // The array is read again while rows move.
    bool overlaps = straddles_column(c.table, labels.array);
    const region memory(labels.array.data, labels.array.bytes * c.table.capacity());
    for (int i = 0; i < list.count; ++i)
      overlaps = overlaps || list[i].overlapping(memory) != nullptr;
    if (overlaps) {
      fail(errc::overlap, "the label array overlaps a column without being a column of the table; ",
           "pass a callable that reads it");
    }
  }
  ws.split(checked, labels, list);
}

void select_indices(const call& c, const selection& selector, const integers& indices,
                    const integers& count) {
  backend& ws = ready(c.workspace);
  if (c.options.new_to_old.given() || c.options.new_count.given()) {
    fail(errc::invalid_argument,
         "select_indices takes no new_to_old or new_count option: its arguments are those");
  }
  if (count.data == c.table.size.count.data) {
    fail(errc::overlap, "select_indices moves no rows, so its count cannot be the table's own");
  }
  option_values outputs = c.options;
  outputs.new_to_old = indices;
  outputs.new_count = count;
  ws.select_indices(check_filter(ws, {&ws, c.table, outputs, c.stream}, selector), selector);
}

void append(backend* workspace, const table_data& t, const table& source, CUstream_st* s) {
  backend& ws = ready(workspace);
  check_table(ws, t);
  check_partners(ws, t, {&source, 1}, table_id::source);
  ws.append(t, source.data(), s);
}

append_target make_append_target(backend* workspace, const table_data& t) {
  if (workspace == nullptr) fail(errc::invalid_argument, "the workspace has been moved from");
  check_table(*workspace, t);
  // While rows are being refused, the count is above the capacity by the threads in flight.
  constexpr std::int64_t headroom = 1 << 24;
  integers unsigned_count = t.size.count;
  unsigned_count.is_signed = false;
  check_integers(unsigned_count, "the count of an appender's table", t.capacity() + headroom);
  return {t.size, workspace->errors()};
}

void set_size(backend* workspace, const table_data& t, std::int64_t rows, CUstream_st* s) {
  backend& ws = ready(workspace);
  check_table(ws, t);
  if (rows < 0 || rows > t.capacity()) {
    throw error(errc::bad_count,
                text("set_size was given ", rows, ", which is not between 0 and the capacity, ",
                     t.capacity()),
                rows, t.capacity());
  }
  ws.set_size(t.size, rows, s);
}

void size_async(backend* workspace, const table_data& t, const integers& to, CUstream_st* s) {
  backend& ws = ready(workspace);
  check_table(ws, t);
  check_integers(to, "the destination of size_async", t.capacity());
  ws.check_address(to.data, "the destination of size_async", -1);
  ws.size_async(t.size, to, s);
}

std::int64_t wait_for_size(backend* workspace, const table_data* t, CUstream_st* s) {
  backend& ws = ready(workspace);
  if (t != nullptr) check_table(ws, *t);
  return ws.wait(t != nullptr ? t->size : extent{}, s);
}

}  // namespace keepif::detail
