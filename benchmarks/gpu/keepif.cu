// keepif's side of each GPU cell.
#include <tuple>
#include <type_traits>
#include <utility>

#include <keepif/keepif.cuh>

#include "../column.hpp"
#include "table.cuh"

namespace bench {

namespace {

keepif::table make_table(const column_set& set, std::int64_t first, std::int64_t capacity,
                         std::int64_t* count) {
  std::vector<keepif::column> columns;
  columns.reserve(set.count);
  for (int c = 0; c < set.count; ++c)
    columns.push_back(make_column(set.at(c, 0, first), set.bytes[c], set.planes[c], set.pitch));
  return {capacity, count, columns};
}

// select_indices leaves the table's count as it is, and writes to the one that the check reads.
std::int64_t* table_count(gpu_table& t) {
  if (t.job.action != verb::indices) return t.count;
  auto* live = t.allocate<std::int64_t>(1);
  ok(cudaMemcpyAsync(live, &t.job.rows, sizeof *live, cudaMemcpyHostToDevice, t.stream));
  return live;
}

struct setup {
  const gpu_table& t;
  keepif::table table;
  keepif::workspace<keepif::device_space> ws;
  std::vector<keepif::table> outboxes;

  explicit setup(gpu_table& cell_table)
      : t(cell_table),
        table(make_table(t.columns, 0, t.job.capacity, table_count(cell_table))),
        ws(t.job.action == verb::partition
               ? keepif::workspace(keepif::device, table, keepif::for_partition)
               : keepif::workspace(keepif::device, table)) {
    const verb action = t.job.action;
    if (action == verb::append) outboxes.push_back(make_table(t.second, 0, t.rows, t.counts));
    const int count = action == verb::split ? split_outboxes : action == verb::extract ? 1 : 0;
    for (int b = 0; b < count; ++b) {
      outboxes.push_back(make_table(t.second, t.outbox_first[b],
                                    t.outbox_first[b + 1] - t.outbox_first[b], t.counts + b));
    }
  }

  template <class Selector>
  void filter(verb action, const Selector& keeps) {
    switch (action) {
      case verb::partition:
        return keepif::partition(ws, table, keeps, t.counts, t.stream);
      case verb::unordered:
        return keepif::compact_unordered(ws, table, keeps, t.stream);
      case verb::extract:
        return keepif::extract(ws, table, keeps, outboxes[0], t.stream);
      case verb::indices:
        return keepif::select_indices(ws, table, keeps, t.indices, t.count, t.stream);
      default:
        return keepif::compact(ws, table, keeps, t.stream);
    }
  }
};

using shared_setup = std::shared_ptr<setup>;
using call = std::function<void()>;

call filter_call(const shared_setup& s, verb action, selector by, const std::uint8_t* mask) {
  call made;
  const auto use = [&](auto keeps) { made = [=] { s->filter(action, keeps); }; };
  with_key_type(*s->t.job.columns, [&](auto type) {
    using Key = decltype(type);
    const auto* key = static_cast<const Key*>(s->t.key);
    if (by == selector::key) use(keepif::keep_if(keepif::external(key), keepif::greater(type)));
    if (by == selector::mask) use(keepif::keep_where(mask));
    if (by == selector::rows) use(keepif::keep_rows(positive_at<Key>{key}));
    if constexpr (std::is_same_v<Key, float>) {
      if (by == selector::lambda) use(keepif::keep_if(key, positive{}));
      if (by == selector::heavy) use(keepif::keep_if(key, heavy_positive{}));
    }
  });
  return made;
}

call split_call(const shared_setup& s, selector by) {
  if (by == selector::key)
    return [s] { keepif::split(s->ws, s->table, s->t.labels, s->outboxes, s->t.stream); };
  return [s] { keepif::split(s->ws, s->table, label_at{s->t.labels}, s->outboxes, s->t.stream); };
}

template <class Test>
struct negate_companions {
  template <class T, class... Rest>
  __host__ __device__ bool operator()(const T& key, Rest&... rest) const {
    ((rest = -rest), ...);
    return Test{}(key);
  }
};

template <class T, class Test, std::size_t... I>
call update_call(const shared_setup& s, std::index_sequence<I...> /*companions*/) {
  const std::tuple columns{reinterpret_cast<const T*>(s->t.columns.data[0]),
                           reinterpret_cast<T*>(s->t.columns.data[I + 1])...};
  return [s, columns] {
    keepif::update_and_compact(s->ws, s->table, columns, negate_companions<Test>{}, s->t.stream);
  };
}

call update_call(const shared_setup& s) {
  const cell& job = s->t.job;
  constexpr std::make_index_sequence<7> seven;
  constexpr std::make_index_sequence<1> one;
  const bool eight = job.columns->updated_columns() == 8;
  if (job.columns->key_bytes() == 8) return update_call<double, positive>(s, seven);
  if (job.by == selector::heavy) return update_call<float, heavy_positive>(s, seven);
  return eight ? update_call<float, positive>(s, seven) : update_call<float, positive>(s, one);
}

}  // namespace

void add_keepif(method_list& methods, gpu_table& t, bool also_through_compact) {
  const auto s = std::make_shared<setup>(t);
  const verb action = t.job.action;
  const selector by = t.job.by;
  outcome result;
  result.unordered = action == verb::unordered;
  if (action == verb::partition) result.dropped = place::table;
  if (action == verb::extract || action == verb::split) result.dropped = place::second;
  const auto add = [&](const char* name, call run) {
    methods.push_back({name, methods.empty() ? role::keepif : role::keepif_variant,
                       static_cast<std::int64_t>(s->ws.bytes()), std::move(run), result});
  };

  if (action == verb::append) {
    add("keepif", [s] { keepif::append(s->ws, s->outboxes[0], s->table, s->t.stream); });
  } else if (action == verb::split) {
    add("keepif", split_call(s, by));
    if (by == selector::key) add("keepif, lambda", split_call(s, selector::rows));
  } else {
    add("keepif", action == verb::update ? update_call(s) : filter_call(s, action, by, t.mask));
  }

  if (action == verb::compact && by == selector::key && t.job.columns->is(8, 4)) {
    auto* mask = t.allocate<std::uint8_t>(t.job.capacity);
    mark_rows(t, mask, true);
    add("keepif, lambda", filter_call(s, action, selector::lambda, nullptr));
    add("keepif, byte mask", filter_call(s, action, selector::mask, mask));
    add("keepif, keep_rows", filter_call(s, action, selector::rows, nullptr));
  }

  if (!also_through_compact) return;
  result.unordered = false;
  if (action == verb::unordered) add(through_compact, filter_call(s, verb::compact, by, t.mask));
  if (action == verb::update) {
    const call compact =
        filter_call(s, verb::compact, by == selector::heavy ? selector::mask : by, t.mask);
    add(through_compact, [&t, compact] {
      prepare(t);
      compact();
    });
  }
}

}  // namespace bench
