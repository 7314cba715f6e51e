// The functions of keepif.h that can fail.
#include <span>

#include "arguments.hpp"
#include "bound_tables.hpp"
#include "core/validate.hpp"
#include "status.hpp"

namespace detail = keepif::detail;
using namespace keepif::detail::c;

struct keepif_table {
  keepif::table table;
  std::shared_ptr<binding> bound;
};

struct keepif_workspace {
  std::unique_ptr<detail::backend, detail::backend_deleter> backend;
  std::shared_ptr<binding> bound;  // made when a table is first bound to it
};

namespace {

const keepif::table& table_of(const keepif_table* table) {
  return required(table, "the table").table;
}

// One call, with all the bound tables that it names locked.
class locked_call {
 public:
  // `table` is null only for keepif_check.
  locked_call(keepif_workspace* ws, const keepif_table* table, void* stream,
              const keepif_options* options = nullptr,
              std::span<const keepif_table* const> partners = {}, const char* partner_name = "")
      : options_(to_options(options)),
        call_{detail::layout_version, required(ws, "the workspace").backend.get(),
              table != nullptr ? table->table.view() : no_table,
              keepif::stream(static_cast<detail::native_stream>(stream)).get(), options_},
        partners_(detail::outbox_room(call_, partners.size())) {
    if (call_.workspace->place == detail::backend::on_host && stream != nullptr) {
      detail::fail(keepif::errc::invalid_argument, "a host workspace takes no stream; pass NULL");
    }
    if (table != nullptr && table->bound && table->bound != ws->bound) {
      detail::fail(keepif::errc::invalid_argument, "the table is bound to another workspace");
    }
    locks_.add(ws->bound.get());
    for (const keepif_table* each : partners) locks_.add(required(each, partner_name).bound.get());
    locks_.lock();
    std::ranges::transform(partners, partners_.begin(), [&](const keepif_table* each) {
      detail::table_view view = each->table.view();
      detail::backend* own = each->bound ? each->bound->workspace : nullptr;
      if (own != nullptr && own != call_.workspace && own->place == call_.workspace->place) {
        view.errors = own->errors();
      }
      return view;
    });
  }

  operator const detail::call&() const { return call_; }
  [[nodiscard]] detail::table_list partners() const { return partners_; }

 private:
  static constexpr detail::table_view no_table{};

  detail::option_values options_;
  detail::call call_;
  std::span<detail::table_view> partners_;
  binding_locks locks_;
};

// Calls verb(call).
template <class Verb>
keepif_status on_table(keepif_workspace* ws, const keepif_table* table, void* stream,
                       const keepif_options* options, Verb verb,
                       std::span<const keepif_table* const> partners = {},
                       const char* partner_name = "") {
  return guarded([&] {
    verb(locked_call(ws, &required(table, "the table"), stream, options, partners, partner_name));
  });
}

// Calls verb(call, selection).
template <class Verb>
keepif_status filter(keepif_workspace* ws, const keepif_table* table,
                     const keepif_selector& selector, const keepif_options* options, void* stream,
                     Verb verb, std::span<const keepif_table* const> outboxes = {}) {
  const auto select = [&](const locked_call& call) {
    verb(call, detail::erase<void>(to_selector(selector)));
  };
  return on_table(ws, table, stream, options, select, outboxes, "the outbox");
}

std::int64_t wait_for(keepif_workspace* ws, const keepif_table* table, void* stream) {
  const detail::report found = [&] {
    const locked_call locked(ws, table, stream);
    const detail::call& call = locked;
    return detail::ready(call).wait(call.table.size, call.stream);
  }();
  if (found.error.origin != nullptr) forget_everywhere(found.error, ws->backend->place);
  detail::raise_if(found.error);
  return found.rows;
}

keepif_status make_workspace(keepif_workspace** ws, int flags, const keepif_table* table,
                             bool borrowed, void* scratch, size_t bytes) {
  return guarded([&] {
    required(ws, "the address for the workspace") = nullptr;
    const detail::workspace_request wanted = to_request(flags);
    auto made = std::make_unique<keepif_workspace>();
    made->backend.reset(detail::make_backend(
        table_of(table), {wanted.on_device, wanted.with_spill, borrowed, scratch, bytes}));
    *ws = made.release();
  });
}

}  // namespace

keepif_status keepif_table_create(keepif_table** table, int64_t capacity, void* count,
                                  keepif_type count_type, const keepif_column* columns,
                                  size_t column_count) {
  return guarded([&] {
    required(table, "the address for the table") = nullptr;
    std::vector<keepif::column> list;
    list.reserve(column_count);
    for (size_t i = 0; i < column_count; ++i) {
      const keepif_column& c = (&required(columns, "the list of columns"))[i];
      list.emplace_back(detail::column_shape{
          c.data, detail::unknown_length, 1, {c.row_bytes, c.planes != 0 ? c.planes : 1, c.pitch}});
    }
    *table = new keepif_table{
        {capacity, required_integers({count, count_type}, "the count"), std::span(list)}, {}};
  });
}

void keepif_table_destroy(keepif_table* table) { delete table; }

keepif_status keepif_workspace_create(keepif_workspace** ws, int flags, const keepif_table* table) {
  return make_workspace(ws, flags, table, false, nullptr, 0);
}

keepif_status keepif_workspace_borrow(keepif_workspace** ws, int flags, const keepif_table* table,
                                      void* scratch, size_t bytes) {
  return make_workspace(ws, flags, table, true, scratch, bytes);
}

keepif_status keepif_required_bytes(size_t* bytes, int flags, const keepif_table* table) {
  return guarded([&] {
    required(bytes, "the address for the size") =
        detail::required_bytes(table_of(table), to_request(flags));
  });
}

void keepif_workspace_destroy(keepif_workspace* ws) {
  if (ws != nullptr && ws->bound) {
    const std::scoped_lock guard(ws->bound->lock);
    ws->bound->workspace = nullptr;
  }
  delete ws;
}

const int* keepif_failed_flag(const keepif_workspace* ws) {
  return ws != nullptr ? detail::failed_flag(ws->backend.get()) : nullptr;
}

keepif_status keepif_table_bind(keepif_table* table, keepif_workspace* ws) {
  return guarded([&] {
    std::shared_ptr<binding>& own = required(ws, "the workspace").bound;
    if (!own) own = binding::make(*ws->backend);
    required(table, "the table").bound = own;
  });
}

keepif_status keepif_compact(keepif_workspace* ws, const keepif_table* table,
                             keepif_selector selector, const keepif_options* options,
                             void* stream) {
  return filter(ws, table, selector, options, stream, detail::compact);
}

keepif_status keepif_compact_unordered(keepif_workspace* ws, const keepif_table* table,
                                       keepif_selector selector, const keepif_options* options,
                                       void* stream) {
  return filter(ws, table, selector, options, stream, detail::compact_unordered);
}

keepif_status keepif_partition(keepif_workspace* ws, const keepif_table* table,
                               keepif_selector selector, void* dropped, keepif_type dropped_type,
                               const keepif_options* options, void* stream) {
  return filter(ws, table, selector, options, stream, [&](const auto& call, const auto& selection) {
    detail::partition(call, selection,
                      dropped != nullptr
                          ? required_integers({dropped, dropped_type}, "the dropped count")
                          : detail::integers{});
  });
}

keepif_status keepif_extract(keepif_workspace* ws, const keepif_table* table,
                             keepif_selector selector, const keepif_table* outbox,
                             const keepif_options* options, void* stream) {
  const auto verb = [](const locked_call& call, const detail::selection& selection) {
    detail::extract(call, selection, call.partners()[0]);
  };
  return filter(ws, table, selector, options, stream, verb, {&outbox, 1});
}

keepif_status keepif_split(keepif_workspace* ws, const keepif_table* table, const void* labels,
                           keepif_type label_type, keepif_table* const* outboxes,
                           size_t outbox_count, const keepif_options* options, void* stream) {
  return guarded([&] {
    if (outbox_count > 0) required(outboxes, "the list of outboxes");
    const locked_call call(ws, &required(table, "the table"), stream, options,
                           {outboxes, outbox_count}, "an outbox");
    detail::split_views(call, {integer_input(labels, label_type, "the label array")},
                        call.partners());
  });
}

keepif_status keepif_append(keepif_workspace* ws, const keepif_table* table,
                            const keepif_table* source, void* stream) {
  const auto verb = [](const locked_call& call) { detail::append(call, call.partners()[0]); };
  return on_table(ws, table, stream, nullptr, verb, {&source, 1}, "the source table");
}

keepif_status keepif_select_indices(keepif_workspace* ws, const keepif_table* table,
                                    keepif_selector selector, void* indices, keepif_type index_type,
                                    void* count, keepif_type count_type,
                                    const keepif_options* options, void* stream) {
  return filter(ws, table, selector, options, stream, [&](const auto& call, const auto& selection) {
    detail::select_indices(call, selection,
                           required_integers({indices, index_type}, "the array of indices"),
                           required_integers({count, count_type}, "the output count"));
  });
}

keepif_status keepif_set_size(keepif_workspace* ws, const keepif_table* table, int64_t rows,
                              void* stream) {
  return on_table(ws, table, stream, nullptr,
                  [&](const detail::call& call) { detail::set_size(call, rows); });
}

keepif_status keepif_size_async(keepif_workspace* ws, const keepif_table* table, void* pinned,
                                keepif_type type, void* stream) {
  return on_table(ws, table, stream, nullptr, [&](const detail::call& call) {
    detail::size_async(call, required_integers({pinned, type}, "the destination of size_async"));
  });
}

keepif_status keepif_size(keepif_workspace* ws, const keepif_table* table, int64_t* rows,
                          void* stream) {
  return guarded([&] {
    int64_t& result = required(rows, "the address for the size");
    result = wait_for(ws, &required(table, "the table"), stream);
  });
}

keepif_status keepif_check(keepif_workspace* ws, void* stream) {
  return guarded([&] { wait_for(ws, nullptr, stream); });
}
