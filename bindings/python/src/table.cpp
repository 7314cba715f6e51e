#include "table.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <ranges>

#include "threshold.hpp"

namespace keepif::python {

table::table(const nb::list& exported, const std::vector<std::string>& names, nb::handle count)
    : orders(names.size()) {
  held_.reserve(names.size() + 1);
  columns_.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const array& each = held_.emplace_back(exported[i], names[i].c_str());
    if (i == 0) {
      capacity = each.rows();
      place = each.place();
    }
    each.require_place(place);
    each.require_rows(capacity);
    if (columns_.emplace_back(each.as_column(orders[i])).row_bytes > 0) names_.append(names[i]);
  }
  held_.emplace_back(count, "the count");
  create();
}

table::table(const table& original, const std::vector<column_shape>& shapes)
    : capacity(original.capacity),
      place(original.place),
      held_(original.held_),
      columns_(original.columns_),
      names_(original.names_) {
  for (auto [column, shape] : std::views::zip(columns_, shapes)) {
    if (shape != column_shape(column.row_bytes, column.planes))
      column = {
          .data = column.data, .row_bytes = shape.first, .planes = shape.second, .pitch = capacity};
  }
  create();
}

void table::create() {
  std::vector<keepif_column> given = columns_;
  std::erase_if(given, [](const keepif_column& column) { return column.row_bytes == 0; });
  for (const keepif_column& column : given) widest = std::max(widest, column.row_bytes);
  const array& count = held_.back();
  keepif_table* made = nullptr;
  check(
      keepif_table_create(&made, capacity, count.data(), count.type(), given.data(), given.size()));
  handle_.reset(made);
}

int table::flags(bool for_partition) const {
  return (place == on_cpu ? KEEPIF_HOST : KEEPIF_DEVICE) |
         (for_partition ? KEEPIF_FOR_PARTITION : 0);
}

std::size_t table::required_bytes(bool for_partition) const {
  std::size_t bytes = 0;
  check(keepif_required_bytes(&bytes, flags(for_partition), get()));
  return bytes;
}

std::vector<column_shape> table::shapes() const {
  std::vector<column_shape> all;
  all.reserve(columns_.size());
  for (const keepif_column& column : columns_) all.emplace_back(column.row_bytes, column.planes);
  return all;
}

array table::checked_vector(array given) const {
  given.require_place(place);
  given.require_vector(capacity);
  return given;
}

keepif_integers table::vector(nb::handle exported, const char* name) const {
  if (exported.is_none()) return {};
  const array given = checked_vector({exported, name});
  return {.data = given.data(), .type = given.type()};
}

keepif_integers table::scalar(nb::handle exported, const char* name) const {
  if (exported.is_none()) return {};
  const array given(exported, name);
  given.require_place(place);
  given.require_scalar();
  return {.data = given.data(), .type = given.type()};
}

keepif_options table::options(std::int64_t first_row, nb::handle first_row_at,
                              nb::handle old_to_new, nb::handle new_to_old,
                              nb::handle new_count) const {
  return {.first_row = first_row,
          .first_row_at = scalar(first_row_at, "first_row"),
          .old_to_new = vector(old_to_new, "old_to_new"),
          .new_to_old = vector(new_to_old, "new_to_old"),
          .new_count = scalar(new_count, "new_count")};
}

selector table::by_bare_mask(nb::handle exported) const {
  array given(exported, "the mask");
  if (!given.holds_bool()) {
    refuse(
        "the mask must hold bool, since integers could be indices. To keep the rows where it is "
        "nonzero, pass keepif.keep_where(mask). To keep rows by index, make a bool array of zeros "
        "and set mask[indices] = True");
  }
  array mask = checked_vector(std::move(given));
  return {.value = keepif_keep_where(mask.data(), KEEPIF_UINT8), .read = std::move(mask)};
}

selector table::by_mask(nb::handle exported, bool keep) const {
  array mask = checked_vector({exported, "the mask"});
  return {.value = (keep ? keepif_keep_where : keepif_drop_where)(mask.data(), mask.type()),
          .read = std::move(mask)};
}

std::optional<selector> table::by_key(nb::handle exported, int relation, nb::handle a, nb::handle b,
                                      bool keep, bool external) const {
  array key = checked_vector({exported, "the key"});
  const keepif_type type = key.type();
  const std::optional<threshold> low = threshold_for(type, a);
  const std::optional<threshold> high = threshold_for(type, b);
  if (!low || !high) return {};
  keepif_selector value = keepif_compare(key.data(), type, static_cast<keepif_relation>(relation),
                                         low->bytes, low->type, high->bytes, high->type, +keep);
  // The planes of a single row lie side by side, so they were taken for one wide column.
  if (external || (capacity == 1 && moves_with_rows(key))) value = keepif_external(value);
  return selector{.value = value, .read = std::move(key)};
}

void table::require_moving_key(nb::handle exported) const {
  if (capacity == 0 || moves_with_rows(checked_vector({exported, "the key"}))) return;
  refuse("the key is not a column of the table, so it would be left behind",
         KEEPIF_INVALID_ARGUMENT, KEEPIF_REASON_KEY_NOT_A_COLUMN);
}

bool table::moves_with_rows(const array& key) const {
  return std::ranges::any_of(columns_, [&](const keepif_column& column) {
    const std::int64_t offset =
        reinterpret_cast<std::intptr_t>(key.data()) - reinterpret_cast<std::intptr_t>(column.data);
    if (offset < 0 || column.row_bytes == 0) return false;
    const std::int64_t step = column.pitch * column.row_bytes;
    const std::int64_t plane = column.planes > 1 ? std::min(offset / step, column.planes - 1) : 0;
    const std::int64_t within = offset - plane * step;
    return capacity == 1 ? within < column.row_bytes
                         : within == 0 && column.row_bytes == key.item_bytes();
  });
}

void bind_table(nb::module_& module) {
  using namespace nb::literals;
  const nb::class_<selector> selector_type(module, "Selector");
  const nb::class_<keepif_integers> integers_type(module, "Integers");
  const nb::class_<keepif_options> options_type(module, "Options");
  module.attr("no_options") = keepif_options{};

  nb::class_<table>(module, "Table")
      .def(nb::init<const nb::list&, const std::vector<std::string>&, nb::handle>())
      .def(nb::init<const table&, const std::vector<column_shape>&>())
      .def_ro("capacity", &table::capacity)
      .def_ro("widest", &table::widest)
      .def_ro("orders", &table::orders)
      .def("shapes", &table::shapes)
      .def("required_bytes", &table::required_bytes)
      .def("by_bare_mask", &table::by_bare_mask)
      .def("by_mask", &table::by_mask)
      .def("by_key", &table::by_key, "exported"_a, "relation"_a, "a"_a.none(), "b"_a.none(),
           "keep"_a, "external"_a)
      .def("require_moving_key", &table::require_moving_key)
      .def("vector", &table::vector)
      .def("scalar", &table::scalar, "exported"_a.none(), "name"_a)
      .def("options", &table::options, "first_row"_a, "first_row_at"_a.none(),
           "old_to_new"_a.none(), "new_to_old"_a.none(), "new_count"_a.none());
}

}  // namespace keepif::python
