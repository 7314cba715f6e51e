// keepif's side of each GPU cell.
#include <tuple>
#include <utility>

#include <keepif/keepif.cuh>

#include "table.cuh"

namespace bench {

namespace {

keepif::table make_table(const column_set& set, std::int64_t first, std::int64_t capacity,
                         std::int64_t* count) {
  std::vector<keepif::column> columns;
  columns.reserve(set.count);
  for (int c = 0; c < set.count; ++c) {
    columns.push_back(keepif::column::bytes(set.data[c] + first * set.bytes[c], set.bytes[c]));
  }
  return {capacity, count, columns};
}

struct setup {
  const gpu_table& t;
  keepif::table table;
  keepif::workspace<keepif::device_space> ws;
  std::vector<keepif::table> outboxes;

  explicit setup(const gpu_table& cell_table)
      : t(cell_table),
        table(make_table(t.columns, 0, t.job.capacity, t.count)),
        ws(t.job.action == verb::partition
               ? keepif::workspace(keepif::device, table, keepif::for_partition)
               : keepif::workspace(keepif::device, table)) {
    if (t.job.action == verb::append) {
      outboxes.push_back(make_table(t.second, 0, t.rows, t.counts));
      return;
    }
    for (int b = 0; b < split_outboxes; ++b) {
      outboxes.push_back(make_table(t.second, t.outbox_first[b],
                                    t.outbox_first[b + 1] - t.outbox_first[b], t.counts + b));
    }
  }

  template <class Selector>
  void filter(const Selector& selector) {
    switch (t.job.action) {
      case verb::partition:
        return keepif::partition(ws, table, selector, t.counts, t.stream);
      case verb::unordered:
        return keepif::compact_unordered(ws, table, selector, t.stream);
      case verb::extract:
        return keepif::extract(ws, table, selector, outboxes[0], t.stream);
      default:
        return keepif::compact(ws, table, selector, t.stream);
    }
  }
};

struct negate_companions {
  template <class T, class... Rest>
  __device__ bool operator()(const T& key, Rest&... rest) const {
    ((rest = -rest), ...);
    return key > 0;
  }
};

template <class T, std::size_t... I>
void update(setup& s, std::index_sequence<I...> /*each*/) {
  keepif::update_and_compact(s.ws, s.table,
                             std::tuple{reinterpret_cast<const T*>(s.t.columns.data[0]),
                                        reinterpret_cast<T*>(s.t.columns.data[I + 1])...},
                             negate_companions{}, s.t.stream);
}

template <class T>
struct element_of {
  const T* data;
  __device__ T operator()(std::int64_t row) const { return data[row]; }
};

}  // namespace

void add_keepif(method_list& methods, gpu_table& t) {
  const auto s = std::make_shared<setup>(t);
  const verb action = t.job.action;
  outcome result;
  result.unordered = action == verb::unordered;
  if (action == verb::partition) result.dropped = place::table;
  if (action == verb::extract || action == verb::split) result.dropped = place::second;
  const auto add = [&](const char* name, std::function<void()> run) {
    methods.push_back({name, methods.empty() ? role::keepif : role::keepif_variant,
                       static_cast<std::int64_t>(s->ws.bytes()), std::move(run), result});
  };

  if (action == verb::append) {
    add("keepif", [s] { keepif::append(s->ws, s->outboxes[0], s->table, s->t.stream); });
  } else if (action == verb::split) {
    add("keepif", [s] { keepif::split(s->ws, s->table, s->t.labels, s->outboxes, s->t.stream); });
    add("keepif, lambda", [s] {
      keepif::split(s->ws, s->table, element_of<int>{s->t.labels}, s->outboxes, s->t.stream);
    });
  } else if (action == verb::update) {
    add("keepif", [s] {
      constexpr std::make_index_sequence<7> companions;
      s->t.job.columns->is(8, 4) ? update<float>(*s, companions) : update<double>(*s, companions);
    });
  } else {
    with_key_type(*t.job.columns, [&](auto type) {
      const auto selector = keepif::keep_if(keepif::external(static_cast<decltype(type)*>(t.key)),
                                            keepif::greater(type));
      if (action != verb::indices) return add("keepif", [=] { s->filter(selector); });
      // The table's count stays as it is, so the result goes to the count that the check reads.
      auto* live = t.allocate<std::int64_t>(1);
      ok(cudaMemcpy(live, &t.job.rows, sizeof *live, cudaMemcpyHostToDevice));
      s->table = make_table(t.columns, 0, t.job.capacity, live);
      add("keepif", [=] {
        keepif::select_indices(s->ws, s->table, selector, s->t.indices, s->t.count, s->t.stream);
      });
    });
    if (action == verb::compact && t.job.columns->is(8, 4)) {
      const auto* key = static_cast<const float*>(t.key);
      add("keepif, lambda", [=] { s->filter(keepif::keep_if(key, positive{})); });
      auto* mask = t.allocate<std::uint8_t>(t.job.capacity);
      mark_rows(t, mask, true);
      add("keepif, byte mask", [=] { s->filter(keepif::keep_where(mask)); });
      add("keepif, keep_rows", [=] { s->filter(keepif::keep_rows(element_of<float>{key})); });
    }
  }
}

}  // namespace bench
