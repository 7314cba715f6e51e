#include "table.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>

#include "../callables.hpp"
#include "loops.hpp"

namespace bench {

cpu_table::cpu_table(const cell& what, std::int64_t rows_of_room)
    : job(what), capacity(rows_of_room) {
  const shape& form = *job.columns;
  for (std::size_t c = 0; c < form.widths.size(); ++c) {
    const int width = form.widths[c];
    // Staggered, as separate allocations are not, so that no method is slowed by cache aliasing.
    const std::int64_t skew = std::ssize(columns) * 320 + std::int64_t{form.offset} * width;
    memory_.emplace_back((capacity * width * form.planes[c] + skew) / sizeof(quad) + 1);
    columns.push_back(reinterpret_cast<char*>(memory_.back().data()) + skew);
    for (int p = 0; p < form.planes[c]; ++p)
      planes.push_back({columns.back() + p * capacity * width, width});
  }
  if (!form.has_key() || job.by == selector::mask) mask.resize(capacity);
  key = form.has_key() ? columns[0] : reinterpret_cast<char*>(mask.data());
}

void cpu_table::draw_keys(std::uint32_t draw) {
  const rule drops(job.drops, job.rows, draw);
  const auto set_each = [&](auto* array, auto value) {
    in_parts(job.rows > 1'000'000 ? job.threads : 1, job.rows, [&](const part& rows) {
      for (std::int64_t i = rows.first, last = rows.last; i < last; ++i) array[i] = value(i);
    });
  };
  const auto keeps = [drops](std::int64_t i) { return drops.keeps(i) ? 1 : 0; };
  with_key_type(*job.columns,
                [&](auto type) { set_each(reinterpret_cast<decltype(type)*>(key), keeps); });
  if (job.columns->has_key() && !mask.empty()) set_each(mask.data(), keeps);
  if (job.action == verb::split) {
    labels.resize(capacity);
    set_each(labels.data(), [drops](std::int64_t i) { return drops.label(i); });
  }
  count = job.rows;
}

void cpu_table::fill() {
  for (std::size_t c = 0; c < memory_.size(); ++c) {
    std::int64_t at = 0;
    for (quad& each : memory_[c]) {
      for (std::uint32_t& word : each.word) word = content(static_cast<int>(c), at++, 0);
    }
  }
  draw_keys(0);
}

void cpu_table::wipe() {
  for (auto& column : memory_) std::memset(column.data(), 0xff, column.size() * sizeof(quad));
}

cpu_outputs::cpu_outputs(const cell& job) {
  if (job.action == verb::extract || job.action == verb::append)
    outboxes.push_back(std::make_unique<cpu_table>(job, job.rows));
  if (job.action == verb::indices) indices.resize(job.capacity + 1);
  if (job.action != verb::split) return;

  // Which outbox a row leaves for is the same in every draw.
  const rule all_leave({.dropped = 1}, job.rows);
  std::array<std::int64_t, split_outboxes> most{};
  for (std::int64_t i = 0; i < job.rows; ++i) ++most[all_leave.label(i)];
  for (const std::int64_t rows : most) outboxes.push_back(std::make_unique<cpu_table>(job, rows));
}

void update_rows(const cpu_table& t, int threads) {
  if (t.job.action != verb::update) return;
  with_key_type(*t.job.columns, [&](auto type) {
    in_parts(threads, t.job.rows, [&](const part& rows) {
      for (int c = 1; c < t.job.columns->updated_columns(); ++c) {
        auto* column = reinterpret_cast<word_of<decltype(type)>*>(t.columns[c]);
        for (std::int64_t i = rows.first, last = rows.last; i < last; ++i) ++column[i];
      }
    });
  });
}

const std::uint8_t* mark_rows(const cpu_table& t, std::uint8_t* flags, int threads) {
  const auto mark = [&](const auto* tested, auto keeps) {
    in_parts(threads, t.job.rows, [&](const part& rows) {
      const auto* __restrict in = tested;
      std::uint8_t* __restrict out = flags;
      for (std::int64_t i = rows.first, last = rows.last; i < last; ++i) out[i] = keeps(in[i]);
    });
  };
  if (!t.mask.empty()) return t.mask.data();
  if (t.job.action == verb::split) {
    mark(t.labels.data(), [](int label) { return label < 0; });
  } else if (t.job.by == selector::heavy) {
    mark(reinterpret_cast<const float*>(t.key), heavy_positive{});
  } else {
    with_key_type(*t.job.columns, [&](auto type) {
      mark(reinterpret_cast<const decltype(type)*>(t.key), positive{});
    });
  }
  return flags;
}

}  // namespace bench
