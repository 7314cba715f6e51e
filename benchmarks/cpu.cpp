// The CPU cells. Every call gets freshly drawn keys, so that no branch predictor can learn them.
#include <omp.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <numeric>

#include <keepif/keepif.hpp>

#include "row_types.hpp"

namespace bench {
namespace {

struct method {
  std::string name;
  role kind;
  std::int64_t scratch_bytes;
  std::function<std::int64_t()> run;  // returns the rows kept
  bool stable = true;
};

class cpu_table {
 public:
  explicit cpu_table(const cell& what)
      : job(what), widths(what.columns->widths), mask(what.capacity) {
    for (const int width : widths) {
      // Staggered, as separate allocations are not, so that no method is slowed by cache aliasing.
      const std::int64_t skew = static_cast<std::int64_t>(columns.size()) * 320 +
                                std::int64_t{job.columns->offset} * width;
      memory_.emplace_back((job.capacity * width + skew) / sizeof(quad) + 1);
      columns.push_back(reinterpret_cast<char*>(memory_.back().data()) + skew);
    }
    key = job.columns->has_key() ? columns[0] : mask.data();
  }

  void draw_keys(std::uint32_t draw) {
    const rule drops(job.drops, job.rows, draw);
    with_key_type(*job.columns, [&](auto type) {
      auto* keys = reinterpret_cast<decltype(type)*>(key);
#pragma omp parallel for if (job.rows > 1'000'000)
      for (std::int64_t i = 0; i < job.rows; ++i) keys[i] = drops.keeps(i) ? 1 : 0;
    });
    count = job.rows;
  }

  void fill() {
    for_each_companion(job.rows, [&](int c, std::int64_t i) {
      for (int at = 0; at < widths[c]; at += 4) {
        const std::uint32_t word = content(c, i, at / 4);
        std::memcpy(columns[c] + i * widths[c] + at, &word, std::min(4, widths[c] - at));
      }
    });
    draw_keys(0);
  }

  // Whether row j is the old row order[j], by the first bytes of each column.
  bool holds(const std::vector<int>& order) {
    std::atomic<bool> right{true};
    for_each_companion(static_cast<std::int64_t>(order.size()), [&](int c, std::int64_t j) {
      const std::uint32_t word = content(c, order[j], 0);
      if (std::memcmp(columns[c] + j * widths[c], &word, std::min(4, widths[c])) != 0)
        right = false;
    });
    return right;
  }

  const cell& job;
  const std::vector<int>& widths;
  std::vector<char*> columns;
  std::vector<char> mask;
  char* key;
  std::int64_t count = 0;

 private:
  template <class Body>
  void for_each_companion(std::int64_t rows, Body body) {
    for (int c = job.columns->has_key() ? 1 : 0; c < static_cast<int>(widths.size()); ++c) {
#pragma omp parallel for num_threads(omp_get_num_procs()) if (rows > 1'000'000)
      for (std::int64_t i = 0; i < rows; ++i) body(c, i);
    }
  }

  std::vector<std::vector<quad>> memory_;
};

// The loop that a user writes by hand, for columns of one type.
template <bool Branchy, class T, int Columns, class Key>
std::int64_t row_loop(const cpu_table& t, const Key* key) {
  std::array<T*, Columns> columns{};
  for (int c = 0; c < Columns; ++c) columns[c] = reinterpret_cast<T*>(t.columns[c]);
  std::int64_t kept = 0;
  for (std::int64_t i = 0, rows = t.job.rows; i < rows; ++i) {
    const bool keep = key[i] > 0;
    if (Branchy && !keep) continue;
    for (T* column : columns) column[kept] = column[i];
    kept += keep ? 1 : 0;
  }
  return kept;
}

template <class Key>
std::int64_t column_loops(const cpu_table& t, const Key* key, std::vector<std::uint8_t>& flags) {
  const std::int64_t rows = t.job.rows;
  std::uint8_t* keep = flags.data();
  for (std::int64_t i = 0; i < rows; ++i) keep[i] = key[i] > 0;
  const auto columns = static_cast<int>(t.columns.size());
  std::int64_t total = 0;
#pragma omp parallel for reduction(max : total) if (t.job.threads > 1 && columns > 1)
  for (int c = 0; c < columns; ++c) {
    with_row_type(t.widths[c], [&](auto type) {
      auto* column = reinterpret_cast<decltype(type)*>(t.columns[c]);
      std::int64_t kept = 0;
      for (std::int64_t i = 0; i < rows; ++i) {
        column[kept] = column[i];
        kept += keep[i];
      }
      total = kept;
    });
  }
  return total;
}

// Orders row indices, and then gathers `rows` of each column through a buffer.
template <class Key, class Order>
std::int64_t by_indices(const cpu_table& t, const Key* key, std::vector<int>& indices,
                        std::vector<quad>& buffer, Order order) {
  std::iota(indices.begin(), indices.end(), 0);
  const auto keeps = [&](int row) { return key[row] > 0; };
  order(keeps);
  const std::int64_t kept =
      std::partition_point(indices.begin(), indices.end(), keeps) - indices.begin();
  const std::int64_t rows = t.job.action == verb::partition ? t.job.rows : kept;
  for (std::size_t c = 0; c < t.columns.size(); ++c) {
    with_row_type(t.widths[c], [&](auto type) {
      auto* column = reinterpret_cast<decltype(type)*>(t.columns[c]);
      auto* gathered = reinterpret_cast<decltype(type)*>(buffer.data());
      for (std::int64_t j = 0; j < rows; ++j) gathered[j] = column[indices[j]];
      std::copy_n(gathered, rows, column);
    });
  }
  return kept;
}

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

struct rival_memory {
  std::vector<std::uint8_t> flags;
  std::vector<int> indices;
  std::vector<quad> buffer;
};

template <class Key>
void add_rivals(std::vector<method>& methods, const cpu_table& t, const Key* key,
                rival_memory& memory) {
  const std::int64_t rows = t.job.rows;
  const std::int64_t widest = *std::max_element(t.widths.begin(), t.widths.end());
  memory = {std::vector<std::uint8_t>(rows), std::vector<int>(rows),
            std::vector<quad>(rows * widest / sizeof(quad) + 1)};
  const auto add_row_loops = [&](auto type, auto columns) {
    using T = decltype(type);
    constexpr int count = decltype(columns)::value;
    methods.push_back(
        {"branchy loop", role::stock, 0, [&t, key] { return row_loop<true, T, count>(t, key); }});
    methods.push_back({"branch-free loop", role::stock, 0,
                       [&t, key] { return row_loop<false, T, count>(t, key); }});
  };
  if (t.job.action != verb::partition) {
    if (t.job.columns->is(8, sizeof(Key))) add_row_loops(Key{}, std::integral_constant<int, 8>{});
    if (t.job.columns->is(1, sizeof(Key))) add_row_loops(Key{}, std::integral_constant<int, 1>{});
    if (!t.job.columns->has_key()) {
      with_row_type(t.widths[0],
                    [&](auto type) { add_row_loops(type, std::integral_constant<int, 1>{}); });
    }
    methods.push_back({"branch-free loop a column", role::stock, rows,
                       [&, key] { return column_loops(t, key, memory.flags); }});
  }
  if (t.job.threads > 1 || rows > 5'000'000) return;  // these take seconds, and use one thread

  std::vector<int>& indices = memory.indices;
  methods.push_back({"std::stable_partition + gather", role::stock, rows * (8 + widest), [&, key] {
                       return by_indices(t, key, indices, memory.buffer, [&](auto keeps) {
                         std::stable_partition(indices.begin(), indices.end(), keeps);
                       });
                     }});
  methods.push_back({"std::stable_sort + gather", role::stock, rows * (6 + widest), [&, key] {
                       return by_indices(t, key, indices, memory.buffer, [&](auto keeps) {
                         std::stable_sort(indices.begin(), indices.end(),
                                          [&](int a, int b) { return keeps(a) > keeps(b); });
                       });
                     }});
}

double median_us(cpu_table& t, const method& m) {
  using clock = std::chrono::steady_clock;
  std::vector<double> times;
  const auto stop = clock::now() + std::chrono::milliseconds(40);
  while (times.size() < 5 || (times.size() < 1001 && clock::now() < stop)) {
    t.draw_keys(static_cast<std::uint32_t>(times.size()) + 1);
    const auto start = clock::now();
    m.run();
    times.push_back(std::chrono::duration<double, std::micro>(clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

struct reference {
  std::vector<int> stable;  // the kept rows, and for partition the dropped ones too
  std::vector<int> unordered;
  std::int64_t kept;
  std::int64_t prefix = 0;
  std::int64_t holes = 0;

  explicit reference(const cell& job) : stable(job.rows) {
    const rule drops(job.drops, job.rows);
    std::iota(stable.begin(), stable.end(), 0);
    unordered = stable;
    kept =
        std::stable_partition(stable.begin(), stable.end(), [&](int i) { return drops.keeps(i); }) -
        stable.begin();
    while (prefix < kept && stable[prefix] == prefix) ++prefix;
    for (std::int64_t j = 0; j < kept; ++j) {
      if (stable[j] >= kept) unordered[stable[kept + holes++]] = stable[j];
    }
    unordered.resize(kept);
    if (job.action != verb::partition) stable.resize(kept);
  }
};

template <class Key>
result run_with_key(const cell& job, bool rivals) {
  cpu_table t(job);
  std::vector<keepif::column> columns;
  for (std::size_t c = 0; c < t.columns.size(); ++c)
    columns.push_back(keepif::column::bytes(t.columns[c], t.widths[c]));
  const keepif::table table(job.capacity, &t.count, columns);
  auto ws = job.action == verb::partition
                ? keepif::workspace(keepif::host, table, keepif::for_partition)
                : keepif::workspace(keepif::host, table);
  const auto* key = reinterpret_cast<const Key*>(t.key);
  const auto with = [&](const char* name, role kind, auto selector) {
    return method{name, kind, static_cast<std::int64_t>(ws.bytes()),
                  [&, selector] {
                    if (job.action == verb::compact) keepif::compact(ws, table, selector);
                    if (job.action == verb::partition)
                      keepif::partition(ws, table, selector, nullptr);
                    if (job.action == verb::unordered)
                      keepif::compact_unordered(ws, table, selector);
                    return t.count;
                  },
                  job.action != verb::unordered};
  };
  std::vector<method> methods = {
      with("keepif", role::keepif, keepif::keep_if(keepif::external(key), keepif::greater(Key{}))),
      with("keepif, lambda", role::keepif_variant,
           keepif::keep_if(keepif::external(key), [](Key x) { return x > 0; })),
      {"memmove", role::yardstick, 0, [&] { return shift_columns(t); }}};
  rival_memory memory;
  if (rivals) add_rivals(methods, t, key, memory);

  const reference expected(job);
  result outcome{job, 0, {}};
  t.fill();
  for (const method& m : methods) {
    if (m.kind != role::yardstick) {
      t.fill();
      if (m.run() != expected.kept || !t.holds(m.stable ? expected.stable : expected.unordered)) {
        throw std::runtime_error(m.name + " gave a wrong result at " + job.describe());
      }
    }
    outcome.timings.push_back({m.name, m.kind, m.scratch_bytes, median_us(t, m)});
  }
  const auto copied = static_cast<double>(2 * job.rows * job.columns->row_bytes());
  outcome.limit_us = outcome.timings[2].direct_us *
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
