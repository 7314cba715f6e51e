// The functions of keepif.h that can fail. Each turns any exception into a status.
#include <cstdio>
#include <new>

#include "arguments.hpp"

namespace detail = keepif::detail;
using namespace keepif::detail::c;

struct keepif_table {
  keepif::table view;
};

struct keepif_workspace {
  std::unique_ptr<detail::backend, detail::backend_deleter> backend;
  bool on_device;
  std::vector<keepif::table> outboxes;  // room for those of a split, which may not allocate
};

namespace {

static_assert(KEEPIF_CUDA_FAILURE == static_cast<int>(keepif::errc::cuda_failure));

thread_local struct {
  char message[512];
  std::int64_t needed;
  std::int64_t capacity;
} last;

keepif_status record(keepif_status status, const char* message, std::int64_t needed = 0,
                     std::int64_t capacity = 0) {
  std::snprintf(last.message, sizeof last.message, "%s", message);
  last.needed = needed;
  last.capacity = capacity;
  return status;
}

template <class Body>
keepif_status guarded(Body body) noexcept {
  try {
    body();
    return KEEPIF_OK;
  } catch (const keepif::error& failed) {
    return record(static_cast<keepif_status>(failed.code()), failed.what(), failed.needed(),
                  failed.capacity());
  } catch (const std::exception&) {  // the standard library throws here only for lack of memory
    return record(KEEPIF_OUT_OF_MEMORY, "keepif: the host is out of memory");
  }
}

const keepif::table& view_of(const keepif_table* table, const char* name = "the table") {
  return required(table, name).view;
}

detail::backend* backend_of(keepif_workspace* ws) {
  return required(ws, "the workspace").backend.get();
}

CUstream_st* stream_of(keepif_workspace* ws, void* stream) {
  if (!required(ws, "the workspace").on_device && stream != nullptr) {
    detail::fail(keepif::errc::invalid_argument, "a host workspace takes no stream; pass NULL");
  }
  return keepif::stream(static_cast<CUstream_st*>(stream)).get();
}

// Calls verb(backend, table, stream).
template <class Verb>
keepif_status on_table(keepif_workspace* ws, const keepif_table* table, void* stream, Verb verb) {
  return guarded([&] { verb(backend_of(ws), view_of(table).data(), stream_of(ws, stream)); });
}

// Calls verb(call).
template <class Verb>
keepif_status with_options(keepif_workspace* ws, const keepif_table* table,
                           const keepif_options* options, void* stream, Verb verb) {
  return on_table(ws, table, stream, [&](auto* backend, const auto& t, auto* s) {
    verb(detail::call{backend, t, to_options(options), s});
  });
}

// Calls verb(call, selection).
template <class Verb>
keepif_status filter(keepif_workspace* ws, const keepif_table* table,
                     const keepif_selector& selector, const keepif_options* options, void* stream,
                     Verb verb) {
  return with_options(ws, table, options, stream, [&](const detail::call& call) {
    verb(call, detail::erase<void>(to_selector(selector)));
  });
}

keepif_status make_workspace(keepif_workspace** ws, int flags, const keepif_table* table,
                             bool borrowed, void* scratch, size_t bytes) {
  return guarded([&] {
    required(ws, "the address for the workspace") = nullptr;
    const detail::workspace_request wanted = to_request(flags);
    auto made = std::make_unique<keepif_workspace>();
    made->backend.reset(detail::make_backend(
        view_of(table), {wanted.on_device, wanted.with_spill, borrowed, scratch, bytes}));
    made->on_device = wanted.on_device;
    made->outboxes.reserve(keepif::max_outboxes);
    *ws = made.release();
  });
}

}  // namespace

const char* keepif_last_error() { return last.message; }
int64_t keepif_last_needed() { return last.needed; }
int64_t keepif_last_capacity() { return last.capacity; }

keepif_status keepif_table_create(keepif_table** table, int64_t capacity, void* count,
                                  keepif_type count_type, const keepif_column* columns,
                                  size_t column_count) {
  return guarded([&] {
    required(table, "the address for the table") = nullptr;
    std::vector<keepif::column> list;
    list.reserve(column_count);
    for (size_t i = 0; i < column_count; ++i) {
      const keepif_column& c = (&required(columns, "the list of columns"))[i];
      list.emplace_back(detail::column_shape{c.data, detail::unknown_length, 1, c.row_bytes,
                                             c.planes != 0 ? c.planes : 1, c.pitch});
    }
    *table = new keepif_table{
        {capacity, required_integers({count, count_type}, "the count"), list.data(), list.size()}};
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
        detail::required_bytes(view_of(table), to_request(flags));
  });
}

void keepif_workspace_destroy(keepif_workspace* ws) { delete ws; }

const int* keepif_failed_flag(const keepif_workspace* ws) {
  return ws != nullptr ? detail::failed_flag(ws->backend.get()) : nullptr;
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
  return filter(ws, table, selector, options, stream, [&](const auto& call, const auto& selection) {
    detail::extract(call, selection, view_of(outbox, "the outbox"));
  });
}

keepif_status keepif_split(keepif_workspace* ws, const keepif_table* table, const void* labels,
                           keepif_type label_type, keepif_table* const* outboxes,
                           size_t outbox_count, const keepif_options* options, void* stream) {
  return with_options(ws, table, options, stream, [&](const detail::call& call) {
    ws->outboxes.clear();
    // Past the limit, the list is refused unread.
    for (size_t i = 0; i < outbox_count && outbox_count <= keepif::max_outboxes; ++i) {
      ws->outboxes.push_back(
          view_of((&required(outboxes, "the list of outboxes"))[i], "an outbox"));
    }
    detail::split(call, {integer_input(labels, label_type, "the label array")}, ws->outboxes.data(),
                  outbox_count);
  });
}

keepif_status keepif_append(keepif_workspace* ws, const keepif_table* table,
                            const keepif_table* source, void* stream) {
  return on_table(ws, table, stream, [&](auto* backend, const auto& t, auto* s) {
    detail::append(backend, t, view_of(source, "the source table"), s);
  });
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
  return on_table(ws, table, stream, [&](auto* backend, const auto& t, auto* s) {
    detail::set_size(backend, t, rows, s);
  });
}

keepif_status keepif_size_async(keepif_workspace* ws, const keepif_table* table, void* pinned,
                                keepif_type type, void* stream) {
  return on_table(ws, table, stream, [&](auto* backend, const auto& t, auto* s) {
    detail::size_async(backend, t,
                       required_integers({pinned, type}, "the destination of size_async"), s);
  });
}

keepif_status keepif_size(keepif_workspace* ws, const keepif_table* table, int64_t* rows,
                          void* stream) {
  return on_table(ws, table, stream, [&](auto* backend, const auto& t, auto* s) {
    int64_t& result = required(rows, "the address for the size");
    result = detail::wait_for_size(backend, &t, s);
  });
}

keepif_status keepif_check(keepif_workspace* ws, void* stream) {
  return guarded([&] { detail::wait_for_size(backend_of(ws), nullptr, stream_of(ws, stream)); });
}
