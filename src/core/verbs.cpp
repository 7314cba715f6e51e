// The compiled side of each verb: check the arguments, then hand over to the back end.
#include <keepif/keepif.hpp>

#include <algorithm>

#include "fail.hpp"
#include "validate.hpp"

namespace keepif::detail {

namespace {

job check_filter(const call& c, const selection& selector, table_list outboxes = {},
                 const integers& dropped = {}) {
  const job checked = check_job(c, outboxes, dropped);
  check_inputs(c, selector.inputs);
  return checked;
}

// The array is read again after the counts have been written, while rows move.
void check_label_array(const call& c, const job& j, const input& labels, table_list outboxes) {
  check_inputs(c, {&labels, 1});
  const region memory = region_of(c.table, labels);
  if (straddles_column(c.table, labels) || memory.overlaps({j.new_count.data, j.new_count.bytes}) ||
      std::ranges::any_of(outboxes, [&](const table_view& t) { return touches(t, memory); })) {
    fail({.code = errc::overlap,
          .why = reason::labels_overlap,
          .problem =
              "the label array overlaps a column or a count without being a column of the table",
          .remedy = "pass a callable that reads it"});
  }
}

}  // namespace

void compact(const call& c, const selection& selector) {
  backend& ws = ready(c);
  ws.compact(check_filter(c, selector), selector);
}

void compact_unordered(const call& c, const selection& selector) {
  backend& ws = ready(c);
  ws.compact_unordered(check_filter(c, selector), selector);
}

void partition(const call& c, const selection& selector, const integers& dropped) {
  backend& ws = ready(c);
  if (ws.serves.spill_bytes == 0) {
    fail({.code = errc::workspace_too_small,
          .why = reason::no_spill_area,
          .problem = "partition needs a spill area",
          .remedy = "make the workspace with keepif::for_partition"});
  }
  ws.partition(check_filter(c, selector, {}, dropped), selector, dropped);
}

void extract(const call& c, const selection& selector, const table_view& outbox) {
  backend& ws = ready(c);
  ws.extract(check_filter(c, selector, {&outbox, 1}), selector, outbox);
}

void split_views(const call& c, const labelling& labels, table_list outboxes) {
  backend& ws = ready(c);
  const job checked = check_job(c, outboxes);
  if (!labels.callable) check_label_array(c, checked, labels.array, outboxes);
  ws.count_labels(checked, labels, outboxes);
  ws.route(checked, labels, outboxes);
}

void split(const call& c, const labelling& labels, std::span<const table> outboxes) {
  const std::span<table_view> views = outbox_room(c, outboxes.size());
  std::ranges::transform(outboxes, views.begin(), &table::view);
  split_views(c, labels, views);
}

void select_indices(const call& c, const selection& selector, const integers& indices,
                    const integers& count) {
  backend& ws = ready(c);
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
  ws.select_indices(check_filter({c.layout, &ws, c.table, c.stream, outputs}, selector), selector);
}

void append(const call& c, const table_view& source) {
  backend& ws = ready(c);
  check_partners(c, {&source, 1}, table_id::source);
  ws.append(c.table, source, c.stream);
}

append_target make_append_target(const call& c) {
  backend& ws = workspace_of(c);
  // While rows are being refused, the count is above the capacity by the threads in flight.
  constexpr std::int64_t headroom = 1 << 24;
  integers unsigned_count = c.table.size.count;
  unsigned_count.is_signed = false;
  check_integers(unsigned_count, "the count of an appender's table", c.table.capacity() + headroom);
  return {.table = c.table.size, .errors = ws.errors(), .running = ws.running()};
}

void set_size(const call& c, std::int64_t rows) {
  backend& ws = ready(c);
  const std::int64_t capacity = c.table.capacity();
  if (rows < 0 || rows > capacity) {
    throw error(
        errc::bad_count,
        text("set_size was given {}, which is not between 0 and the capacity, {}", rows, capacity),
        rows, capacity);
  }
  ws.set_size(c.table.size, rows, c.stream);
}

void size_async(const call& c, const integers& to) {
  backend& ws = ready(c);
  check_integers(to, "the destination of size_async", c.table.capacity());
  ws.check_address(to.data, "the destination of size_async", c.stream);
  ws.size_async(c.table.size, to, c.stream);
}

std::int64_t wait_for_size(const call& c) {
  const report found = ready(c).wait(c.table.size, c.stream);
  raise_if(found.error);
  return found.rows;
}

}  // namespace keepif::detail
