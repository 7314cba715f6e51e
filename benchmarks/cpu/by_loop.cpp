// Rivals that walk over every row: the loops that a user writes by hand.
#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include "loops.hpp"

namespace bench {
namespace {

// One loop for a table of a few columns, all as wide as its key.
template <bool Branchy, int Columns, bool Updates, class Key>
std::int64_t row_loop(const cpu_table& t) {
  using companion = std::conditional_t<Updates, word_of<Key>, Key>;
  auto* key = reinterpret_cast<Key*>(t.key);
  std::array<companion*, Columns - 1> columns{};
  for (int c = 1; c < Columns; ++c) columns[c - 1] = reinterpret_cast<companion*>(t.columns[c]);
  std::int64_t kept = 0;
  for (std::int64_t i = 0, rows = t.job.rows; i < rows; ++i) {
    const bool keep = key[i] > 0;
    if (Branchy && !keep) continue;
    key[kept] = key[i];
    for (companion* column : columns) column[kept] = Updates ? column[i] + 1 : column[i];
    kept += keep ? 1 : 0;
  }
  return kept;
}

template <int Columns, bool Updates, class Key>
void add_row_loops(cpu_methods& methods, const cpu_table& t) {
  if (!t.job.columns->is(Columns, sizeof(Key)) || Updates != (t.job.action == verb::update)) return;
  methods.push_back(
      {"branchy loop", role::stock, 0, [&t] { return row_loop<true, Columns, Updates, Key>(t); }});
  methods.push_back({"branch-free loop", role::stock, 0,
                     [&t] { return row_loop<false, Columns, Updates, Key>(t); }});
}

// A heavy test outweighs what one loop would save, so it is left to the loops a column.
void add_row_loops(cpu_methods& methods, const cpu_table& t) {
  if (t.job.by == selector::heavy) return;
  with_key_type(*t.job.columns, [&](auto type) {
    using Key = decltype(type);
    add_row_loops<1, false, Key>(methods, t);
    add_row_loops<8, false, Key>(methods, t);
    if constexpr (sizeof(Key) > 1) {
      add_row_loops<2, true, Key>(methods, t);
      add_row_loops<8, true, Key>(methods, t);
    }
  });
}

// Slides the kept rows down, and with `BothSides` sends the others to `dropped`.
template <bool Branchy, bool BothSides, class Rows>
std::int64_t column_loop(Rows rows, char* column, char* dropped, const std::uint8_t* keep,
                         std::int64_t count) {
  std::int64_t kept = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const char* row = column + i * rows.bytes;
    const int stays = keep[i];
    if (BothSides && (!Branchy || !stays)) rows.copy(dropped + (i - kept) * rows.bytes, row);
    if (!Branchy || stays) rows.copy(column + kept * rows.bytes, row);
    kept += stays;
  }
  return kept;
}

// Each row goes through the cursor that its label picks.
template <bool Branchy, class Rows>
std::int64_t split_loop(Rows rows, char* column, std::array<char*, split_outboxes + 1> next,
                        const int* labels, std::int64_t count) {
  char* own = next[0] = column;
  for (std::int64_t i = 0; i < count; ++i) {
    const char* row = column + i * rows.bytes;
    if (Branchy && labels[i] < 0) {
      rows.copy(std::exchange(own, own + rows.bytes), row);
    } else {
      char*& cursor = next[labels[i] + 1];
      rows.copy(std::exchange(cursor, cursor + rows.bytes), row);
    }
  }
  return ((Branchy ? own : next[0]) - column) / rows.bytes;
}

template <bool Branchy>
struct column_loops {
  const cpu_table& t;
  const cpu_outputs& outputs;
  int threads;
  std::vector<std::uint8_t> flags;
  std::shared_ptr<plane_buffers> buffers;  // for partition

  std::int64_t operator()() {
    update_rows(t, threads);
    const std::uint8_t* keep =
        t.job.action == verb::split ? nullptr : mark_rows(t, flags.data(), threads);
    std::int64_t total = 0;
    on_threads(threads, std::ssize(t.planes), [&](std::int64_t p) {
      with_rows(t.planes[p].bytes, [&](auto rows) {
        const std::int64_t kept = move_plane(rows, p, keep);
        if (p == 0) total = kept;
      });
    });
    return total;
  }

  template <class Rows>
  std::int64_t move_plane(Rows rows, std::int64_t p, const std::uint8_t* keep) const {
    char* column = t.planes[p].data;
    const std::int64_t count = t.job.rows;
    if (t.job.only_keeps()) return column_loop<Branchy, false>(rows, column, nullptr, keep, count);
    if (t.job.action == verb::split) {
      std::array<char*, split_outboxes + 1> next{};
      for (int b = 0; b < split_outboxes; ++b) next[b + 1] = outputs.outboxes[b]->planes[p].data;
      return split_loop<Branchy>(rows, column, next, t.labels.data(), count);
    }
    char* dropped = buffers ? buffers->of(p) : outputs.outboxes[0]->planes[p].data;
    const std::int64_t kept = column_loop<Branchy, true>(rows, column, dropped, keep, count);
    if (buffers) std::memcpy(column + kept * rows.bytes, dropped, (count - kept) * rows.bytes);
    return kept;
  }
};

void add_column_loops(cpu_methods& methods, const cpu_table& t, const cpu_outputs& outputs,
                      int threads) {
  const auto buffers =
      t.job.action == verb::partition ? std::make_shared<plane_buffers>(t, threads == 1) : nullptr;
  const std::vector<std::uint8_t> flags(t.job.rows);
  const std::int64_t scratch = t.job.rows + (buffers ? buffers->bytes() : 0);
  methods.push_back({rival_name("branchy loop a column", t.job, threads), role::stock, scratch,
                     column_loops<true>{t, outputs, threads, flags, buffers}});
  methods.push_back({rival_name("branch-free loop a column", t.job, threads), role::stock, scratch,
                     column_loops<false>{t, outputs, threads, flags, buffers}});
}

// Threads share the planes if there are enough, and otherwise the rows of each.
std::int64_t append_planes(const cpu_table& t, const cpu_table& target, int threads) {
  const bool many = std::ssize(t.planes) >= 8 * threads;
  in_parts(threads, many ? std::ssize(t.planes) : t.job.rows, [&](const part& own) {
    const part planes = many ? own : part{0, 0, std::ssize(t.planes)};
    const part rows = many ? part{0, 0, t.job.rows} : own;
    for (std::int64_t p = planes.first; p < planes.last; ++p) {
      const std::int64_t bytes = t.planes[p].bytes;
      std::memcpy(target.planes[p].data + rows.first * bytes, t.planes[p].data + rows.first * bytes,
                  (rows.last - rows.first) * bytes);
    }
  });
  return t.job.rows;
}

template <bool Branchy, class Key>
std::int64_t index_loop(const Key* key, int rows, int* indices) {
  std::int64_t kept = 0;
  for (int i = 0; i < rows; ++i) {
    const bool keep = key[i] > 0;
    if (Branchy && !keep) continue;
    indices[kept] = i;
    kept += keep ? 1 : 0;
  }
  return kept;
}

void add_index_loops(cpu_methods& methods, const cpu_table& t, int* indices) {
  if (t.job.by == selector::heavy) return;
  const auto add = [&](const auto* key) {
    const auto rows = static_cast<int>(t.job.rows);
    methods.push_back(
        {"branchy loop", role::stock, 0, [=] { return index_loop<true>(key, rows, indices); }});
    methods.push_back({"branch-free loop", role::stock, 0,
                       [=] { return index_loop<false>(key, rows, indices); }});
  };
  if (!t.mask.empty()) return add(t.mask.data());
  with_key_type(*t.job.columns,
                [&](auto type) { add(reinterpret_cast<const decltype(type)*>(t.key)); });
}

}  // namespace

void add_loop_rivals(cpu_methods& methods, const cpu_table& t, cpu_outputs& outputs, int threads) {
  const bool first_call = threads == t.job.threads;
  if (t.job.action == verb::append) {
    methods.push_back({rival_name("memcpy a column", t.job, threads), role::stock, 0,
                       [&, threads] { return append_planes(t, *outputs.outboxes[0], threads); }});
  } else if (t.job.action == verb::indices) {
    if (first_call) add_index_loops(methods, t, outputs.indices.data());
  } else {
    if (first_call && t.job.only_keeps()) add_row_loops(methods, t);
    add_column_loops(methods, t, outputs, threads);
  }
}

}  // namespace bench
