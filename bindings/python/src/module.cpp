// keepif._native: the C interface, on arrays that the package has exported. See _native.pyi.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "array.hpp"

namespace keepif::python {
namespace {

using namespace nb::literals;

void must(keepif_status status, nb::handle names) {
  if (status == KEEPIF_OK) return;
  raise(status, keepif_last_error(), names, keepif_last_needed(), keepif_last_capacity());
}

class table {
 public:
  table(const nb::list& exported, const std::vector<std::string>& all_names, nb::handle count) {
    std::vector<keepif_column> columns;
    orders.resize(all_names.size());
    for (std::size_t i = 0; i < all_names.size(); ++i) {
      const array& each = held_.emplace_back(exported[i], all_names[i].c_str());
      if (i == 0) {
        capacity = each.rows();
        place = each.place();
      }
      each.require_place(place);
      each.require_rows(capacity);
      const keepif_column column = each.as_column(orders[i]);
      if (column.row_bytes == 0) continue;
      columns.push_back(column);
      names_.append(all_names[i]);
      widest = std::max(widest, column.row_bytes);
    }
    const array& counter = held_.emplace_back(count, "the count");
    keepif_table* made = nullptr;
    check(keepif_table_create(&made, capacity, counter.data(), counter.type(), columns.data(),
                              columns.size()));
    handle_.reset(made);
  }

  [[nodiscard]] keepif_table* get() const { return handle_.get(); }
  void check(keepif_status status) const { must(status, names_); }

  [[nodiscard]] int flags(bool for_partition) const {
    return (place == on_cpu ? KEEPIF_HOST : KEEPIF_DEVICE) |
           (for_partition ? KEEPIF_FOR_PARTITION : 0);
  }

  [[nodiscard]] std::size_t required_bytes(bool for_partition) const {
    std::size_t bytes = 0;
    check(keepif_required_bytes(&bytes, flags(for_partition), get()));
    return bytes;
  }

  // These take an array that the caller keeps alive, or None.
  [[nodiscard]] keepif_integers vector(nb::handle exported, const char* name) const {
    return exported.is_none() ? keepif_integers{} : address_of(checked_vector(exported, name));
  }

  [[nodiscard]] keepif_integers scalar(nb::handle exported, const char* name) const {
    if (exported.is_none()) return {};
    const array given(exported, name);
    given.require_place(place);
    given.require_scalar();
    return address_of(given);
  }

  [[nodiscard]] keepif_selector by_mask(nb::handle exported, bool keep) const {
    const array mask = checked_vector(exported, "the mask");
    return (keep ? keepif_keep_where : keepif_drop_where)(mask.data(), mask.type());
  }

  [[nodiscard]] keepif_selector by_key(nb::handle exported, int relation, nb::handle a,
                                       nb::handle b, bool keep, bool external) const {
    const array key = checked_vector(exported, "the key");
    const std::uint64_t bits[] = {key.threshold(a), key.threshold(b)};
    const keepif_selector selector = (keep ? keepif_keep_if : keepif_drop_if)(
        key.data(), key.type(), static_cast<keepif_relation>(relation), &bits[0], &bits[1]);
    return external ? keepif_external(selector) : selector;
  }

  [[nodiscard]] keepif_options options(std::int64_t first_row, nb::handle first_row_at,
                                       nb::handle old_to_new, nb::handle new_to_old,
                                       nb::handle new_count) const {
    return {first_row, scalar(first_row_at, "first_row"), vector(old_to_new, "old_to_new"),
            vector(new_to_old, "new_to_old"), scalar(new_count, "new_count")};
  }

  std::int64_t capacity = 0;
  std::int64_t widest = 0;
  int place = on_cpu;
  std::vector<std::vector<int>> orders;

 private:
  static keepif_integers address_of(const array& given) { return {given.data(), given.type()}; }

  [[nodiscard]] array checked_vector(nb::handle exported, const char* name) const {
    array given(exported, name);
    given.require_place(place);
    given.require_vector(capacity);
    return given;
  }

  std::vector<array> held_;
  nb::list names_;  // of the columns; an array with empty rows is none
  std::unique_ptr<keepif_table, void (*)(keepif_table*)> handle_{nullptr, keepif_table_destroy};
};

class workspace {
 public:
  workspace(const table& t, bool for_partition, nb::handle scratch)
      : scratch_(scratch, "the scratch") {
    keepif_workspace* made = nullptr;
    t.check(keepif_workspace_borrow(&made, t.flags(for_partition), t.get(), scratch_.data(),
                                    scratch_.rows()));
    handle_.reset(made);
  }

  // Calls verb(workspace, table, arguments..., stream), while other Python threads run.
  template <class Verb, class... Arguments>
  void run(Verb verb, const table& t, std::uintptr_t stream, Arguments... arguments) {
    keepif_status status{};
    {
      const nb::gil_scoped_release unlocked;
      const std::scoped_lock one_call(busy_);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): frameworks give their streams as integers
      status = verb(handle_.get(), t.get(), arguments..., reinterpret_cast<void*>(stream));
    }
    t.check(status);
  }

 private:
  array scratch_;
  std::mutex busy_;
  std::unique_ptr<keepif_workspace, void (*)(keepif_workspace*)> handle_{nullptr,
                                                                         keepif_workspace_destroy};
};

// What every filtering verb starts with.
#define KEEPIF_FILTER \
  workspace &ws, const table &t, std::uintptr_t stream, const keepif_options &options

void bind_verbs(nb::class_<workspace>& verbs) {
  using selector = const keepif_selector&;
  verbs.def("compact",
            [](KEEPIF_FILTER, selector s) { ws.run(keepif_compact, t, stream, s, &options); });
  verbs.def("compact_unordered", [](KEEPIF_FILTER, selector s) {
    ws.run(keepif_compact_unordered, t, stream, s, &options);
  });
  verbs.def("partition", [](KEEPIF_FILTER, selector s, const keepif_integers& dropped) {
    ws.run(keepif_partition, t, stream, s, dropped.data, dropped.type, &options);
  });
  verbs.def("extract", [](KEEPIF_FILTER, selector s, const table& outbox) {
    ws.run(keepif_extract, t, stream, s, outbox.get(), &options);
  });
  verbs.def("select_indices", [](KEEPIF_FILTER, selector s, const keepif_integers& indices,
                                 const keepif_integers& count) {
    ws.run(keepif_select_indices, t, stream, s, indices.data, indices.type, count.data, count.type,
           &options);
  });
  verbs.def("split", [](KEEPIF_FILTER, const keepif_integers& labels, const nb::list& outboxes) {
    std::vector<keepif_table*> list;
    for (const nb::handle outbox : outboxes) list.push_back(nb::cast<const table&>(outbox).get());
    ws.run(keepif_split, t, stream, labels.data, labels.type, list.data(), list.size(), &options);
  });
  verbs.def("append", [](workspace& ws, const table& t, std::uintptr_t stream,
                         const table& source) { ws.run(keepif_append, t, stream, source.get()); });
  verbs.def("set_size", [](workspace& ws, const table& t, std::uintptr_t stream,
                           std::int64_t rows) { ws.run(keepif_set_size, t, stream, rows); });
  verbs.def("size", [](workspace& ws, const table& t, std::uintptr_t stream) {
    std::int64_t rows = 0;
    ws.run(keepif_size, t, stream, &rows);
    return rows;
  });
}

}  // namespace
}  // namespace keepif::python

// NOLINTNEXTLINE(misc-use-anonymous-namespace,performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  using namespace keepif::python;
  nb::set_leak_warnings(false);  // threads may still hold their cached workspaces at exit
  const nb::class_<keepif_selector> selector(module, "Selector");
  const nb::class_<keepif_integers> integers(module, "Integers");
  const nb::class_<keepif_options> options(module, "Options");
  module.attr("no_options") = keepif_options{};

  nb::class_<table>(module, "Table")
      .def(nb::init<const nb::list&, const std::vector<std::string>&, nb::handle>())
      .def_ro("capacity", &table::capacity)
      .def_ro("widest", &table::widest)
      .def_ro("orders", &table::orders)
      .def("required_bytes", &table::required_bytes)
      .def("by_mask", &table::by_mask)
      .def("by_key", &table::by_key)
      .def("vector", &table::vector)
      .def("scalar", &table::scalar, "exported"_a.none(), "name"_a)
      .def("options", &table::options, "first_row"_a, "first_row_at"_a.none(),
           "old_to_new"_a.none(), "new_to_old"_a.none(), "new_count"_a.none());

  nb::class_<workspace> verbs(module, "Workspace");
  verbs.def(nb::init<const table&, bool, nb::handle>());
  bind_verbs(verbs);
}
