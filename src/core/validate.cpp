#include "validate.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "fail.hpp"

namespace keepif::detail {

namespace {

void check_address(const call& c, const void* address, const char* name) {
  auto& verified = c.workspace->verified;
  if (std::ranges::contains(verified.addresses, address)) return;
  c.workspace->check_address(address, name, c.stream);
  verified.addresses[verified.next_address++ % verified.addresses.size()] = address;
}

void check_length(std::int64_t length, const char* name, std::int64_t capacity) {
  if (length == unknown_length || length >= capacity) return;
  throw error(errc::invalid_argument,
              text("{} holds {} elements but the table's capacity is {}", name, length, capacity),
              capacity, length);
}

void check_apart(const region& memory, const char* name, const table_view& t, int id) {
  if (const plane* p = overlapping(t, memory)) {
    fail({.code = errc::overlap,
          .problem = text("{} overlaps {{0}} of {}", name, table_name(id)),
          .columns = {p->column, -1}});
  }
  if (memory.overlaps(count_region(t))) {
    fail(errc::overlap, "{} overlaps the count of {}", name, table_name(id));
  }
}

void check_apart(const table_view& a, int a_id, const table_view& b, int b_id) {
  if (touches(b, count_region(a))) {
    fail(errc::overlap, "the count of {} is also part of {}; each table needs its own",
         table_name(a_id), table_name(b_id));
  }
  if (!outline(a).overlaps(outline(b)) && overlapping(a, count_region(b)) == nullptr) return;
  for (const plane& p : a.planes) {
    if (!touches(b, region_of(a, p))) continue;
    fail({.code = errc::overlap,
          .problem = text("{{0}} of {} overlaps {}", table_name(a_id), table_name(b_id)),
          .columns = {p.column, -1}});
  }
}

std::string describe_column(const table_view& t, int column) {
  const auto planes = std::ranges::count(t.planes, column, &plane::column);
  const std::int64_t bytes = std::ranges::find(t.planes, column, &plane::column)->bytes;
  return planes == 1 ? text("{}-byte rows", bytes)
                     : text("{} planes of {}-byte rows", planes, bytes);
}

void check_match(const table_view& t, const table_view& other, int id) {
  const auto same = [](const plane& a, const plane& b) {
    return a.bytes == b.bytes && a.column == b.column;
  };
  if (std::ranges::equal(t.planes, other.planes, same)) return;
  if (t.identity->columns != other.identity->columns) {
    fail(errc::table_mismatch, "{} has {} columns but the table has {}", table_name(id),
         other.identity->columns, t.identity->columns);
  }
  int column = 0;
  while (describe_column(t, column) == describe_column(other, column)) ++column;
  fail({.code = errc::table_mismatch,
        .problem = text("{{0}} has {} in {} but {} in the table", describe_column(other, column),
                        table_name(id), describe_column(t, column)),
        .columns = {column, -1}});
}

void check_table(const call& c, const table_view& t, int id) {
  const backend& ws = *c.workspace;
  check_apart(ws.scratch_region, "the scratch", t, id);
  if (t.identity->verified_for.load(std::memory_order_relaxed) == ws.place) return;
  const std::string owner = id == table_id::main ? "" : " of " + table_name(id);
  const std::string column = "{0}" + owner;
  if (t.capacity() > 0) {
    for (const plane& p : t.planes) ws.check_address(p.data, column.c_str(), c.stream, p.column);
  }
  ws.check_address(t.size.count.data, ("the count" + owner).c_str(), c.stream);
  t.identity->verified_for.store(ws.place, std::memory_order_relaxed);
}

void check_fits(std::int64_t needed, std::int64_t limit, const char* what) {
  if (needed <= limit) return;
  fail({.code = errc::workspace_too_small,
        .problem =
            text("the table's {} is {} but the workspace was sized for {}", what, needed, limit),
        .remedy = "make a workspace from this table",
        .needed = needed,
        .capacity = limit});
}

// An input that is not a column, and is not meant to be left behind either.
[[noreturn]] void refuse_stray(const table_view& t, const input& in, const std::string& name) {
  if (const plane* p = overlapping(t, {in.data, 1}); p != nullptr && p->bytes != in.bytes) {
    fail({.code = errc::invalid_argument,
          .why = reason::key_inside_column,
          .problem = text("{} has {}-byte elements but lies in {{0}}, which has {}-byte rows", name,
                          in.bytes, p->bytes),
          .remedy = "read part of a row with keep_rows",
          .columns = {p->column, -1}});
  }
  fail({.code = errc::invalid_argument,
        .why = reason::key_not_a_column,
        .problem = name + " is not a column of the table, so it would be left behind",
        .remedy = "add it to the table, or wrap it in keepif::external"});
}

// The counts and maps that one call writes, which must be apart from each other and from its
// tables.
class output_checker {
 public:
  output_checker(const call& c, table_list outboxes) : call_(c), outboxes_(outboxes) {}

  void add(const integers& array, const char* name, std::int64_t length) {
    if (!array.given() || length == 0) return;
    check_length(array.length, name, length);
    check_integers(array, name, call_.table.capacity());
    check_address(call_, array.data, name);
    const region memory(array.data, length * array.bytes);
    check_apart(memory, name, call_.table, table_id::main);
    for (int id = 0; const table_view& outbox : outboxes_) check_apart(memory, name, outbox, id++);
    if (memory.overlaps(call_.workspace->scratch_region)) {
      fail(errc::overlap, "{} overlaps the scratch", name);
    }
    for (const auto& [other, other_name] : std::span(added_).first(count_)) {
      if (memory.overlaps(other)) fail(errc::overlap, "{} overlaps {}", name, other_name);
    }
    added_[count_++] = {memory, name};
  }

 private:
  const call& call_;
  table_list outboxes_;
  std::array<std::pair<region, const char*>, 4> added_;
  std::size_t count_ = 0;
};

}  // namespace

void check_integers(const integers& array, const char* name, std::int64_t largest) {
  if (array.data == nullptr) fail(errc::invalid_argument, "{} is a null pointer", name);
  if (reinterpret_cast<std::uintptr_t>(array.data) % array.bytes != 0) {
    fail(errc::invalid_argument, "{} is not aligned to its {} bytes", name, +array.bytes);
  }
  const std::int64_t limit = array.is_signed ? std::numeric_limits<std::int32_t>::max()
                                             : std::numeric_limits<std::uint32_t>::max();
  if (array.bytes == 4 && largest > limit) {
    fail({.code = errc::invalid_argument,
          .problem = text("{} is 32 bits wide, too narrow for a capacity of {}", name, largest),
          .remedy = "use a 64-bit integer",
          .needed = largest,
          .capacity = limit});
  }
}

namespace {

backend& backend_of(const call& c) {
  check_layout(c.layout, layout_version);
  if (c.workspace == nullptr) fail(errc::invalid_argument, "the workspace has been moved from");
  return *c.workspace;
}

}  // namespace

backend& workspace_of(const call& c) {
  backend& ws = backend_of(c);
  if (c.table.identity != nullptr) check_table(c, c.table, table_id::main);
  return ws;
}

backend& ready(const call& c) {
  backend_of(c).begin();
  return workspace_of(c);
}

std::span<table_view> outbox_room(const call& c, std::size_t count) {
  if (count > max_outboxes) {
    throw error(errc::invalid_argument,
                text("split was given {} outboxes but the limit is {}", count, max_outboxes),
                static_cast<std::int64_t>(count), max_outboxes);
  }
  return std::span(backend_of(c).outbox_views).first(count);
}

void check_partners(const call& c, table_list partners, int first_id) {
  const auto serial = [](const table_view& t) { return t.identity->serial; };
  auto& known = c.workspace->verified.tables;
  const auto known_partners = std::span(known).subspan(1, partners.size());
  if (known[0] == serial(c.table) && std::ranges::equal(known_partners, partners, {}, {}, serial)) {
    return;
  }
  for (int i = 0; i < std::ssize(partners); ++i) {
    check_match(c.table, partners[i], first_id + i);
    check_table(c, partners[i], first_id + i);
    check_apart(partners[i], first_id + i, c.table, table_id::main);
    for (int k = 0; k < i; ++k) check_apart(partners[i], i, partners[k], k);
  }
  known = {serial(c.table)};
  std::ranges::transform(partners, known_partners.begin(), serial);
}

void check_inputs(const call& c, std::span<const input> inputs) {
  const table_view& t = c.table;
  if (t.capacity() == 0) return;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const input& in = inputs[i];
    const auto name = [&] {
      return inputs.size() == 1 ? in.name : text("{} (argument {})", in.name, i);
    };
    check_length(in.length, in.name, t.capacity());
    if (in.data == nullptr) fail(errc::invalid_argument, "{} is a null pointer", name());
    if ((reinterpret_cast<std::uintptr_t>(in.data) & (in.alignment - 1)) != 0) {
      fail(errc::invalid_argument, "{} is not aligned to its type's {} bytes", name(),
           in.alignment);
    }
    for (std::size_t k = 0; k < i; ++k) {
      if (region_of(t, in).overlaps(region_of(t, inputs[k]))) {
        fail(errc::overlap, "{} overlaps argument {}; list each array once", name(), k);
      }
    }
    if (is_column(t, in)) continue;
    if (!in.external) refuse_stray(t, in, name());
    check_address(c, in.data, in.name);
  }
}

job check_job(const call& c, table_list outboxes, const integers& dropped) {
  const table_view& t = c.table;
  const option_values& o = c.options;
  check_fits(t.capacity(), c.workspace->serves.capacity, "capacity");
  check_fits(t.widest(), c.workspace->serves.widest, "widest row of a column, in bytes,");
  if (!outboxes.empty()) check_partners(c, outboxes);

  if (o.first_row_at.given()) {
    check_integers(o.first_row_at, "the first row's address", 0);
    check_address(c, o.first_row_at.data, "the first row's address");
  } else if (o.first_row < 0 || o.first_row > t.capacity()) {
    throw error(errc::bad_first_row,
                text("the first row is {}, which is not between 0 and the capacity, {}",
                     o.first_row, t.capacity()),
                o.first_row, t.capacity());
  }

  const bool own_count = !o.new_count.given() || (o.new_count.data == t.size.count.data &&
                                                  o.new_count.bytes == t.size.count.bytes);
  output_checker outputs(c, outboxes);
  if (!own_count) outputs.add(o.new_count, "the output count", 1);
  outputs.add(dropped, "the dropped count", 1);
  outputs.add(o.old_to_new, "the old_to_new array", t.capacity());
  outputs.add(o.new_to_old, "the array of old indices", t.capacity());

  return {t,
          {t.size, o.first_row_at, o.first_row},
          own_count ? t.size.count : o.new_count,
          {o.old_to_new, o.new_to_old},
          c.stream};
}

}  // namespace keepif::detail
