// Times the CPU cells. Every call gets freshly drawn keys, so that no branch predictor can learn
// them.
#include <algorithm>
#include <chrono>
#include <numeric>
#include <tuple>

#include <keepif/keepif.hpp>

#include "table.hpp"

namespace bench {
namespace {

// Shifts every column down by a row, each thread its own part.
std::int64_t shift_columns(const cpu_table& t) {
  const int parts = t.job.rows > 1'000'000 ? t.job.threads : 1;
  const std::int64_t each = t.job.rows / parts;
#pragma omp parallel for num_threads(parts) if (parts > 1)
  for (int part = 0; part < parts; ++part) {
    for (std::size_t c = 0; c < t.columns.size(); ++c) {
      char* first = t.columns[c] + part * each * t.widths[c];
      std::memmove(first, first + t.widths[c], (each - 1) * t.widths[c]);
    }
  }
  return 0;
}

// The methods take turns, so that all see the same machine: a shared one's memory speed drifts.
std::vector<double> medians_us(cpu_table& t, const std::vector<cpu_method>& methods) {
  using clock = std::chrono::steady_clock;
  constexpr int turns = 7;
  std::vector<std::vector<double>> times(methods.size());
  std::uint32_t draw = 0;
  for (std::size_t turn = 0; turn < turns * methods.size(); ++turn) {
    const std::size_t m = turn % methods.size();
    const auto stop = clock::now() + std::chrono::milliseconds(6);
    do {
      t.draw_keys(++draw);
      const auto start = clock::now();
      methods[m].run();
      times[m].push_back(std::chrono::duration<double, std::micro>(clock::now() - start).count());
    } while (clock::now() < stop);
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

struct reference {
  std::vector<int> stable;  // the kept rows, and for partition the dropped ones too
  std::vector<int> unordered;
  std::vector<std::vector<int>> sent;
  std::int64_t kept = 0;
  std::int64_t prefix = 0;
  std::int64_t holes = 0;

  explicit reference(const cell& job) : stable(job.rows), sent(split_outboxes) {
    const rule drops(job.drops, job.rows);
    std::iota(stable.begin(), stable.end(), 0);
    unordered = stable;
    if (job.action == verb::append) {
      sent[0] = stable;
      kept = job.rows;
      return;
    }
    kept =
        std::stable_partition(stable.begin(), stable.end(), [&](int i) { return drops.keeps(i); }) -
        stable.begin();
    while (prefix < kept && stable[prefix] == prefix) ++prefix;
    for (std::int64_t j = 0; j < job.rows; ++j) {
      if (j < kept && stable[j] >= kept) unordered[stable[kept + holes++]] = stable[j];
      if (j >= kept)
        sent[job.action == verb::split ? drops.label(stable[j]) : 0].push_back(stable[j]);
    }
    unordered.resize(kept);
    if (job.action != verb::partition) stable.resize(kept);
  }

  [[nodiscard]] bool is_in(cpu_table& t, const cpu_outputs& outputs, bool in_order) const {
    if (t.job.action == verb::indices)
      return std::equal(stable.begin(), stable.end(), outputs.indices.begin());
    for (std::size_t b = 0; b < outputs.outboxes.size(); ++b) {
      if (!outputs.outboxes[b]->holds(sent[b])) return false;
    }
    return t.holds(in_order ? stable : unordered, t.job.action == verb::update ? 1 : 0);
  }
};

keepif::table view_of(cpu_table& t) {
  std::vector<keepif::column> columns;
  columns.reserve(t.columns.size());
  for (std::size_t c = 0; c < t.columns.size(); ++c) {
    columns.push_back(keepif::column::bytes(t.columns[c], t.widths[c]));
  }
  return {t.job.capacity, &t.count, columns};
}

template <class Key>
struct keepif_on_cpu {
  cpu_table& t;
  cpu_outputs& outputs;
  keepif::table table = view_of(t);
  keepif::workspace<keepif::host_space> ws =
      t.job.action == verb::partition
          ? keepif::workspace(keepif::host, table, keepif::for_partition)
          : keepif::workspace(keepif::host, table);
  std::vector<keepif::table> outboxes;

  keepif_on_cpu(cpu_table& main, cpu_outputs& others) : t(main), outputs(others) {
    for (const auto& outbox : outputs.outboxes) outboxes.push_back(view_of(*outbox));
  }

  template <class Selector>
  std::int64_t run(const Selector& selector) {
    for (const auto& outbox : outputs.outboxes) outbox->count = 0;
    const verb action = t.job.action;
    std::int64_t listed = 0;
    if (action == verb::compact) keepif::compact(ws, table, selector);
    if (action == verb::partition) keepif::partition(ws, table, selector, nullptr);
    if (action == verb::unordered) keepif::compact_unordered(ws, table, selector);
    if (action == verb::update) update();
    if (action == verb::extract) keepif::extract(ws, table, selector, outboxes[0]);
    if (action == verb::split) keepif::split(ws, table, t.labels, outboxes);
    if (action == verb::append) keepif::append(ws, outboxes[0], table);
    if (action == verb::indices)
      keepif::select_indices(ws, table, selector, outputs.indices, &listed);
    return action == verb::indices ? listed : t.count;
  }

  void update() {
    const auto c = [&](int i) { return reinterpret_cast<word_of<Key>*>(t.columns[i]); };
    keepif::update_and_compact(
        ws, table,
        std::tuple{reinterpret_cast<const Key*>(t.key), c(1), c(2), c(3), c(4), c(5), c(6), c(7)},
        [](Key key, auto&... companions) { return advance(key, companions...); });
  }
};

template <class Key>
result run_with_key(const cell& job, bool rivals) {
  cpu_table t(job);
  cpu_outputs outputs(job);
  keepif_on_cpu<Key> ours(t, outputs);
  const auto key = keepif::external(reinterpret_cast<const Key*>(t.key));
  const auto with = [&](const char* name, role kind, auto selector) {
    return cpu_method{name, kind, static_cast<std::int64_t>(ours.ws.bytes()),
                      [&, selector] { return ours.run(selector); }, job.action != verb::unordered};
  };
  std::vector<cpu_method> methods = {
      with("keepif", role::keepif, keepif::keep_if(key, keepif::greater(Key{}))),
      {"memmove", role::yardstick, 0, [&] { return shift_columns(t); }}};
  if (job.action <= verb::unordered) {
    methods.push_back(with("keepif, lambda", role::keepif_variant,
                           keepif::keep_if(key, [](Key x) { return x > 0; })));
  }
  if (rivals) add_cpu_rivals(methods, t, outputs);

  const reference expected(job);
  for (const cpu_method& m : methods) {
    if (m.kind == role::yardstick) continue;
    for (const auto& outbox : outputs.outboxes) outbox->wipe();
    std::ranges::fill(outputs.indices, -1);
    t.fill();
    if (m.run() != expected.kept || !expected.is_in(t, outputs, m.stable)) {
      throw std::runtime_error(m.name + " gave a wrong result at " + job.describe());
    }
  }
  result outcome{job, 0, {}};
  const std::vector<double> medians = medians_us(t, methods);
  for (std::size_t m = 0; m < methods.size(); ++m) {
    outcome.timings.push_back(
        {methods[m].name, methods[m].kind, methods[m].scratch_bytes, medians[m]});
  }
  const auto copied = static_cast<double>(2 * job.rows * job.columns->row_bytes());
  outcome.limit_us = outcome.timings[1].direct_us *
                     bytes_to_move(job, expected.kept, expected.prefix, expected.holes) / copied;
  return outcome;
}

}  // namespace

result run_on_cpu(const cell& job, bool rivals) {
  omp_set_num_threads(job.threads);
  result outcome{};
  with_key_type(*job.columns,
                [&](auto type) { outcome = run_with_key<decltype(type)>(job, rivals); });
  return outcome;
}

}  // namespace bench
