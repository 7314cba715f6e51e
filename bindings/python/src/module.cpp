// keepif._native: the verbs of the C interface. See _native.pyi.
#include <memory>

#include "table.hpp"
#include "threshold.hpp"

namespace keepif::python {
namespace {

class workspace {
 public:
  workspace(const table& t, bool for_partition, nb::handle scratch)
      : scratch_(scratch, "the scratch") {
    keepif_workspace* made = nullptr;
    t.check(keepif_workspace_borrow(&made, t.flags(for_partition), t.get(), scratch_.data(),
                                    scratch_.rows()));
    handle_.reset(made);
  }

  // The library then locks the workspace for each call that names the table.
  void bind(const table& t) { t.check(keepif_table_bind(t.get(), handle_.get())); }

  // Calls verb(workspace, table, arguments..., stream), while other Python threads run.
  void run(auto verb, const table& t, std::uintptr_t stream, auto... arguments) {
    keepif_status status{};
    {
      const nb::gil_scoped_release unlocked;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): frameworks give their streams as integers
      status = verb(handle_.get(), t.get(), arguments..., reinterpret_cast<void*>(stream));
    }
    t.check(status);
  }

 private:
  array scratch_;
  std::unique_ptr<keepif_workspace, void (*)(keepif_workspace*)> handle_{nullptr,
                                                                         keepif_workspace_destroy};
};

// What every verb starts with, and every filtering verb.
#define KEEPIF_VERB workspace &ws, std::uintptr_t stream, const table &t
#define KEEPIF_FILTER KEEPIF_VERB, const keepif_options& options

void bind_workspace(nb::module_& module) {
  nb::class_<workspace> verbs(module, "Workspace");
  verbs.def(nb::init<const table&, bool, nb::handle>());
  verbs.def("bind", &workspace::bind);
  verbs.def("compact", [](KEEPIF_FILTER, const selector& s) {
    ws.run(keepif_compact, t, stream, s.value, &options);
  });
  verbs.def("compact_unordered", [](KEEPIF_FILTER, const selector& s) {
    ws.run(keepif_compact_unordered, t, stream, s.value, &options);
  });
  verbs.def("partition", [](KEEPIF_FILTER, const selector& s, const keepif_integers& dropped) {
    ws.run(keepif_partition, t, stream, s.value, dropped.data, dropped.type, &options);
  });
  verbs.def("extract", [](KEEPIF_FILTER, const selector& s, const table& outbox) {
    ws.run(keepif_extract, t, stream, s.value, outbox.get(), &options);
  });
  verbs.def("select_indices", [](KEEPIF_FILTER, const selector& s, const keepif_integers& indices,
                                 const keepif_integers& count) {
    ws.run(keepif_select_indices, t, stream, s.value, indices.data, indices.type, count.data,
           count.type, &options);
  });
  verbs.def("split", [](KEEPIF_FILTER, const keepif_integers& labels, const nb::list& outboxes) {
    std::vector<keepif_table*> list;
    for (const nb::handle outbox : outboxes) list.push_back(nb::cast<const table&>(outbox).get());
    ws.run(keepif_split, t, stream, labels.data, labels.type, list.data(), list.size(), &options);
  });
  verbs.def("append", [](KEEPIF_VERB, const table& source) {
    ws.run(keepif_append, t, stream, source.get());
  });
  verbs.def("set_size",
            [](KEEPIF_VERB, std::int64_t rows) { ws.run(keepif_set_size, t, stream, rows); });
  verbs.def("size", [](KEEPIF_VERB) {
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
  bind_errors(module);
  bind_threshold(module);
  bind_table(module);
  bind_workspace(module);
}
