// Plain loops and standard algorithms.
#include <algorithm>
#include <array>
#include <numeric>

#include "table.hpp"

namespace bench {
namespace {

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
  const std::int64_t kept = std::ranges::partition_point(indices, keeps) - indices.begin();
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

// Extract and split: each row goes through the cursor that its label picks. It branches on whether
// the row stays only where that is easy to predict.
template <class Label>
std::int64_t scatter_loops(const cpu_table& t, cpu_outputs& outputs, Label label) {
  const auto columns = static_cast<int>(t.columns.size());
  std::int64_t total = 0;
  // The first column may be the key, so it goes last.
  const auto scatter = [&](int c) {
    with_row_type(t.widths[c], [&](auto type) {
      using T = decltype(type);
      T* column = reinterpret_cast<T*>(t.columns[c]);
      std::array<T*, split_outboxes + 1> next{column};
      for (std::size_t b = 0; b < outputs.outboxes.size(); ++b) {
        next[b + 1] = reinterpret_cast<T*>(outputs.outboxes[b]->columns[c]);
      }
      T* own = column;
      for (std::int64_t i = 0, rows = t.job.rows; i < rows; ++i) {
        if (t.job.drops.dropped > 0.1) {
          *next[label(i) + 1]++ = column[i];
        } else {
          *(label(i) < 0 ? own++ : next[label(i) + 1]++) = column[i];
        }
      }
      if (c == 0) total = std::max(own, next[0]) - column;
    });
  };
#pragma omp parallel for if (t.job.threads > 1)
  for (int c = 1; c < columns; ++c) scatter(c);
  scatter(0);
  return total;
}

template <class Key>
std::int64_t update_loop(const cpu_table& t, Key* key) {
  std::array<word_of<Key>*, 7> columns{};
  for (int c = 0; c < 7; ++c) columns[c] = reinterpret_cast<word_of<Key>*>(t.columns[c + 1]);
  std::int64_t kept = 0;
  for (std::int64_t i = 0, rows = t.job.rows; i < rows; ++i) {
    const Key own = key[kept] = key[i];
    for (auto* column : columns) column[kept] = column[i] + 1;
    kept += own > 0 ? 1 : 0;
  }
  return kept;
}

// The rival of a verb that does more than rearrange one table.
template <class Key>
std::int64_t plain_verb(const cpu_table& t, Key* key, cpu_outputs& outputs) {
  std::int64_t kept = 0;
  switch (t.job.action) {
    case verb::update:
      return update_loop(t, key);
    case verb::extract:
      return scatter_loops(t, outputs, [key](std::int64_t i) { return key[i] > 0 ? -1 : 0; });
    case verb::split:
      return scatter_loops(t, outputs, [to = t.labels.data()](std::int64_t i) { return to[i]; });
    case verb::append:
#pragma omp parallel for if (t.job.threads > 1)
      for (std::size_t c = 0; c < t.columns.size(); ++c) {
        std::memcpy(outputs.outboxes[0]->columns[c], t.columns[c], t.job.rows * t.widths[c]);
      }
      return t.job.rows;
    default:
      for (int i = 0, *indices = outputs.indices.data(); i < t.job.rows; ++i) {
        indices[kept] = i;
        kept += key[i] > 0 ? 1 : 0;
      }
      return kept;
  }
}

struct rival_memory {
  std::vector<std::uint8_t> flags;
  std::vector<int> indices;
  std::vector<quad> buffer;
};

template <class Key>
void add_rivals(std::vector<cpu_method>& methods, const cpu_table& t, const Key* key) {
  const std::int64_t rows = t.job.rows;
  const std::int64_t widest = std::ranges::max(t.widths);
  const auto memory = std::make_shared<rival_memory>();
  *memory = {std::vector<std::uint8_t>(rows), std::vector<int>(rows),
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
                       [&, key, memory] { return column_loops(t, key, memory->flags); }});
  }
  if (t.job.threads > 1 || rows > 5'000'000) return;  // these take seconds, and use one thread

  std::vector<int>& indices = memory->indices;
  methods.push_back(
      {"std::stable_partition + gather", role::stock, rows * (8 + widest), [&, key, memory] {
         return by_indices(t, key, indices, memory->buffer, [&](auto keeps) {
           std::stable_partition(indices.begin(), indices.end(), keeps);
         });
       }});
  methods.push_back(
      {"std::stable_sort + gather", role::stock, rows * (6 + widest), [&, key, memory] {
         return by_indices(t, key, indices, memory->buffer, [&](auto keeps) {
           std::stable_sort(indices.begin(), indices.end(),
                            [&](int a, int b) { return keeps(a) > keeps(b); });
         });
       }});
}

}  // namespace

void add_cpu_rivals(std::vector<cpu_method>& methods, const cpu_table& t, cpu_outputs& outputs) {
  with_key_type(*t.job.columns, [&](auto type) {
    auto* key = reinterpret_cast<decltype(type)*>(t.key);
    if (t.job.action <= verb::unordered) return add_rivals(methods, t, key);
    methods.push_back(
        {"plain loop", role::stock, 0, [&, key] { return plain_verb(t, key, outputs); }});
  });
}

}  // namespace bench
