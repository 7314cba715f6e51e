// keepif's side of each CPU cell. Callables may run on the cell's threads, as the rivals do.
#include <tuple>
#include <type_traits>
#include <utility>

#include <keepif/keepif.hpp>

#include "../callables.hpp"
#include "../column.hpp"
#include "table.hpp"

namespace bench {
namespace {

keepif::table view_of(cpu_table& t) {
  const shape& form = *t.job.columns;
  std::vector<keepif::column> columns;
  columns.reserve(t.columns.size());
  for (std::size_t c = 0; c < t.columns.size(); ++c)
    columns.push_back(make_column(t.columns[c], form.widths[c], form.planes[c], t.capacity));
  return {t.capacity, &t.count, columns};
}

struct setup {
  cpu_table& t;
  cpu_outputs& outputs;
  keepif::table table = view_of(t);
  keepif::workspace<keepif::host_space> ws =
      t.job.action == verb::partition
          ? keepif::workspace(keepif::host, table, keepif::for_partition)
          : keepif::workspace(keepif::host, table);
  std::vector<keepif::table> outboxes;

  setup(cpu_table& main, cpu_outputs& others) : t(main), outputs(others) {
    for (const auto& outbox : outputs.outboxes) outboxes.push_back(view_of(*outbox));
  }

  void empty_outboxes() {
    for (const auto& outbox : outputs.outboxes) outbox->count = 0;
  }

  template <class Selector>
  std::int64_t filter(verb action, const Selector& keeps) {
    empty_outboxes();
    std::int64_t listed = 0;
    if (action == verb::compact) keepif::compact(ws, table, keeps);
    if (action == verb::partition) keepif::partition(ws, table, keeps, nullptr);
    if (action == verb::unordered) keepif::compact_unordered(ws, table, keeps);
    if (action == verb::extract) keepif::extract(ws, table, keeps, outboxes[0]);
    if (action == verb::indices) keepif::select_indices(ws, table, keeps, outputs.indices, &listed);
    return action == verb::indices ? listed : t.count;
  }

  template <class Labels>
  std::int64_t split(const Labels& labels) {
    empty_outboxes();
    keepif::split(ws, table, labels, outboxes);
    return t.count;
  }

  std::int64_t append() {
    empty_outboxes();
    keepif::append(ws, outboxes[0], table);
    return outputs.outboxes[0]->count;
  }
};

using shared_setup = std::shared_ptr<setup>;
using call = std::function<std::int64_t()>;

call filter_call(const shared_setup& s, verb action, selector by) {
  call made;
  const auto use = [&](auto keeps) { made = [=] { return s->filter(action, keeps); }; };
  with_key_type(*s->t.job.columns, [&](auto type) {
    using Key = decltype(type);
    const auto* key = reinterpret_cast<const Key*>(s->t.key);
    if (by == selector::key) use(keepif::keep_if(keepif::external(key), keepif::greater(type)));
    if (by == selector::mask) use(keepif::keep_where(s->t.mask.data()));
    if (by == selector::lambda)
      use(keepif::keep_if(keepif::external(key), keepif::parallel(positive{})));
    if (by == selector::rows) use(keepif::keep_rows(keepif::parallel(positive_at<Key>{key})));
    if constexpr (std::is_same_v<Key, float>) {
      if (by == selector::heavy) use(keepif::keep_if(key, keepif::parallel(heavy_positive{})));
    }
  });
  return made;
}

template <class Key, class Test, std::size_t... I>
call update_call(const shared_setup& s, std::index_sequence<I...> /*companions*/) {
  const std::tuple columns{reinterpret_cast<const Key*>(s->t.key),
                           reinterpret_cast<word_of<Key>*>(s->t.columns[I + 1])...};
  const auto step = [](Key key, auto&... companions) {
    (++companions, ...);
    return Test{}(key);
  };
  return [s, columns, step] {
    keepif::update_and_compact(s->ws, s->table, columns, keepif::parallel(step));
    return s->t.count;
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

call cell_call(const shared_setup& s) {
  const cell& job = s->t.job;
  switch (job.action) {
    case verb::append:
      return [s] { return s->append(); };
    case verb::split:
      if (job.by == selector::key) return [s] { return s->split(s->t.labels); };
      return [s] { return s->split(keepif::parallel(label_at{s->t.labels.data()})); };
    case verb::update:
      return update_call(s);
    default:
      return filter_call(s, job.action, job.by);
  }
}

}  // namespace

void add_keepif(cpu_methods& methods, cpu_table& t, cpu_outputs& outputs,
                bool also_through_compact) {
  const auto s = std::make_shared<setup>(t, outputs);
  const cell& job = t.job;
  const auto scratch = static_cast<std::int64_t>(s->ws.bytes());
  const bool stable = job.action != verb::unordered;
  methods.push_back({"keepif", role::keepif, scratch, cell_call(s), stable});
  if (job.action <= verb::unordered && job.by == selector::key) {
    methods.push_back({"keepif, lambda", role::keepif_variant, scratch,
                       filter_call(s, job.action, selector::lambda), stable});
  }
  if (!also_through_compact || (job.action != verb::unordered && job.action != verb::update))
    return;
  methods.push_back({through_compact, role::keepif_variant, scratch,
                     [&t, compact = filter_call(s, verb::compact, job.by)] {
                       update_rows(t, t.job.threads);
                       return compact();
                     }});
}

}  // namespace bench
