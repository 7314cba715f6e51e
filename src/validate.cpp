#include "validate.hpp"

#include <algorithm>
#include <array>

#include "fail.hpp"

namespace keepif::detail {

namespace {

void check_address(backend& ws, const void* address, const char* name) {
  auto& known = ws.verified.addresses;
  if (std::find(known.begin(), known.end(), address) != known.end()) return;
  ws.check_address(address, name, -1);
  known[ws.verified.next_address++ % known.size()] = address;
}

void check_length(std::int64_t length, const char* name, std::int64_t capacity) {
  if (length == unknown_length || length >= capacity) return;
  throw error(errc::invalid_argument,
              text(name, " holds ", length, " elements but the table's capacity is ", capacity),
              capacity, length);
}

void check_apart(const region& memory, const char* name, const table_data& t, int id) {
  if (const plane* p = t.overlapping(memory)) {
    fail(errc::overlap, name, " overlaps column ", p->column, " of ", table_name(id));
  }
  if (memory.overlaps(t.count_region())) {
    fail(errc::overlap, name, " overlaps the count of ", table_name(id));
  }
}

void check_apart(const table_data& a, int a_id, const table_data& b, int b_id) {
  const auto touches = [&](const region& memory) {
    return b.overlapping(memory) != nullptr || memory.overlaps(b.count_region());
  };
  if (touches(a.count_region())) {
    fail(errc::overlap, "the count of ", table_name(a_id), " is also part of ", table_name(b_id),
         "; each table needs its own");
  }
  if (!a.span().overlaps(b.span()) && a.overlapping(b.count_region()) == nullptr) return;
  for (const plane& p : a.planes) {
    if (touches(a.region_of(p))) {
      fail(errc::overlap, "column ", p.column, " of ", table_name(a_id), " overlaps ",
           table_name(b_id));
    }
  }
}

// A column's row size and its number of planes.
std::pair<std::int64_t, int> shape_of(const table_data& t, int column) {
  std::pair<std::int64_t, int> shape;
  for (const plane& p : t.planes) {
    if (p.column == column) shape = {p.bytes, shape.second + 1};
  }
  return shape;
}

void check_match(const table_data& t, const table_data& other, int id) {
  const auto same = [](const plane& a, const plane& b) {
    return a.bytes == b.bytes && a.column == b.column;
  };
  if (std::equal(t.planes.begin(), t.planes.end(), other.planes.begin(), other.planes.end(),
                 same)) {
    return;
  }
  if (t.columns != other.columns) {
    fail(errc::table_mismatch, table_name(id), " has ", other.columns,
         " columns but the table has ", t.columns);
  }
  int column = 0;
  while (shape_of(t, column) == shape_of(other, column)) ++column;
  const auto describe = [&](const table_data& which) {
    const auto [bytes, planes] = shape_of(which, column);
    return planes == 1 ? text(bytes, "-byte rows")
                       : text(planes, " planes of ", bytes, "-byte rows");
  };
  fail(errc::table_mismatch, "column ", column, " has ", describe(other), " in ", table_name(id),
       " but ", describe(t), " in the table");
}

region region_of(const table_data& t, const input& in) {
  return {in.data, in.bytes * t.capacity()};
}

// The counts and maps that one call writes, which must be apart from each other and from its
// tables.
class output_checker {
 public:
  output_checker(backend& ws, const table_data& t, outbox_list outboxes)
      : ws_(ws), table_(t), outboxes_(outboxes) {}

  void add(const integers& array, const char* name, std::int64_t length) {
    if (!array.given() || length == 0) return;
    check_length(array.length, name, length);
    check_integers(array, name, table_.capacity());
    check_address(ws_, array.data, name);
    const region memory(array.data, length * array.bytes);
    check_apart(memory, name, table_, table_id::main);
    for (int i = 0; i < outboxes_.count; ++i) check_apart(memory, name, outboxes_[i], i);
    if (memory.overlaps(ws_.scratch_region)) fail(errc::overlap, name, " overlaps the scratch");
    for (int i = 0; i < count_; ++i) {
      if (memory.overlaps(added_[i].first))
        fail(errc::overlap, name, " overlaps ", added_[i].second);
    }
    added_[count_++] = {memory, name};
  }

 private:
  backend& ws_;
  const table_data& table_;
  outbox_list outboxes_;
  std::array<std::pair<region, const char*>, 4> added_;
  int count_ = 0;
};

}  // namespace

backend& ready(backend* ws) {
  if (ws == nullptr) fail(errc::invalid_argument, "the workspace has been moved from");
  ws->begin();
  return *ws;
}

void check_table(backend& ws, const table_data& t, int id) {
  check_apart(ws.scratch_region, "the scratch", t, id);
  if (t.verified_for.load(std::memory_order_relaxed) == ws.place) return;
  const std::string owner = id == table_id::main ? "" : table_name(id) + "'s ";
  const std::string column = owner + "column";
  if (t.capacity() > 0) {
    for (const plane& p : t.planes) ws.check_address(p.data, column.c_str(), p.column);
  }
  ws.check_address(t.size.count.data, (owner.empty() ? "the count" : owner + "count").c_str(), -1);
  t.verified_for.store(ws.place, std::memory_order_relaxed);
}

void check_fits(const backend& ws, const table_data& t) {
  const auto check = [](std::int64_t needed, std::int64_t limit, const char* what) {
    if (needed <= limit) return;
    throw error(errc::workspace_too_small,
                text("the table's ", what, " is ", needed, " but the workspace was sized for ",
                     limit, "; make a workspace from this table"),
                needed, limit);
  };
  check(t.capacity(), ws.serves.capacity, "capacity");
  check(t.widest(), ws.serves.widest, "widest row of a column, in bytes,");
}

void check_partners(backend& ws, const table_data& t, outbox_list partners, int first_id) {
  auto& known = ws.verified.tables;
  bool seen = known[0] == t.serial;
  for (int i = 0; i < partners.count; ++i) seen = seen && known[i + 1] == partners[i].serial;
  if (seen) return;

  for (int i = 0; i < partners.count; ++i) {
    check_match(t, partners[i], first_id + i);
    check_table(ws, partners[i], first_id + i);
    check_apart(partners[i], first_id + i, t, table_id::main);
    for (int k = 0; k < i; ++k) check_apart(partners[i], i, partners[k], k);
  }
  known = {t.serial};
  for (int i = 0; i < partners.count; ++i) known[i + 1] = partners[i].serial;
}

bool is_column(const table_data& t, const input& in) {
  const plane* p = t.overlapping(region_of(t, in));
  return p != nullptr && p->data == in.data && p->bytes == in.bytes;
}

bool straddles_column(const table_data& t, const input& in) {
  return t.overlapping(region_of(t, in)) != nullptr && !is_column(t, in);
}

void check_inputs(backend& ws, const table_data& t, const input* inputs, int count) {
  if (t.capacity() == 0) return;
  for (int i = 0; i < count; ++i) {
    const input& in = inputs[i];
    const auto name = [&] { return count == 1 ? in.name : text(in.name, " (argument ", i, ")"); };
    check_length(in.length, in.name, t.capacity());
    if (in.data == nullptr) fail(errc::invalid_argument, name(), " is a null pointer");
    if ((reinterpret_cast<std::uintptr_t>(in.data) & (in.alignment - 1)) != 0) {
      fail(errc::invalid_argument, name(), " is not aligned to its type's ", in.alignment,
           " bytes");
    }
    for (int k = 0; k < i; ++k) {
      if (region_of(t, in).overlaps(region_of(t, inputs[k]))) {
        fail(errc::overlap, name(), " overlaps argument ", k, "; list each array once");
      }
    }
    if (is_column(t, in)) continue;
    if (in.external) {
      check_address(ws, in.data, in.name);
    } else if (const plane* p = t.overlapping({in.data, 1}); p != nullptr && p->bytes != in.bytes) {
      fail(errc::invalid_argument, name(), " has ", in.bytes, "-byte elements but lies in column ",
           p->column, ", which has ", p->bytes, "-byte rows; read part of a row with keep_rows");
    } else {
      fail(errc::invalid_argument, name(), " is not a column of the table, so it would be left ",
           "behind; add it to the table, or wrap it in keepif::external");
    }
  }
}

job check_call(backend& ws, const call& c, outbox_list outboxes, const integers& dropped) {
  const table_data& t = c.table;
  const option_values& o = c.options;
  check_fits(ws, t);
  check_table(ws, t);
  if (outboxes.count > 0) check_partners(ws, t, outboxes);

  if (o.first_row_at.given()) {
    check_integers(o.first_row_at, "the first row's address", 0);
    check_address(ws, o.first_row_at.data, "the first row's address");
  } else if (o.first_row < 0 || o.first_row > t.capacity()) {
    throw error(errc::bad_first_row,
                text("the first row is ", o.first_row,
                     ", which is not between 0 and the capacity, ", t.capacity()),
                o.first_row, t.capacity());
  }

  const bool own_count = !o.new_count.given() || (o.new_count.data == t.size.count.data &&
                                                  o.new_count.bytes == t.size.count.bytes);
  output_checker outputs(ws, t, outboxes);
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
