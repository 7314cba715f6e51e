// A table on the CPU, and the ways to filter it.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>

#include "../row_types.hpp"

namespace bench {

struct cpu_method {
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
      const std::int64_t skew =
          std::ssize(columns) * 320 + std::int64_t{job.columns->offset} * width;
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
    labels.resize(job.action == verb::split ? job.capacity : 0);
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = drops.label(i);
    count = job.rows;
  }

  void fill() {
    for_each_companion(job.rows, [&](int c, std::int64_t i) {
      const std::uint32_t word = content(c, i, 0);
      char* row = columns[c] + i * widths[c];
      widths[c] >= 4 ? std::memcpy(row, &word, 4) : std::memcpy(row, &word, widths[c]);
    });
    draw_keys(0);
  }

  void wipe() {
    for (auto& column : memory_) std::ranges::fill(column, quad{});
  }

  // Whether row j is the old row order[j], by the first bytes of each column, plus `added`.
  bool holds(std::span<const int> order, int added = 0) {
    std::atomic<bool> right{true};
    for_each_companion(std::ssize(order), [&](int c, std::int64_t j) {
      const std::uint32_t word = content(c, order[j], 0) + added;
      const char* row = columns[c] + j * widths[c];
      if ((widths[c] >= 4 ? std::memcmp(row, &word, 4) : std::memcmp(row, &word, widths[c])) != 0)
        right = false;
    });
    return right;
  }

  const cell& job;
  const std::vector<int>& widths;
  std::vector<char*> columns;
  std::vector<char> mask;
  std::vector<int> labels;
  char* key;
  std::int64_t count = 0;

 private:
  template <class Body>
  void for_each_companion(std::int64_t rows, Body body) {
    for (int c = job.columns->has_key() ? 1 : 0; c < std::ssize(widths); ++c) {
#pragma omp parallel for num_threads(omp_get_num_procs()) if (rows > 1'000'000)
      for (std::int64_t i = 0; i < rows; ++i) body(c, i);
    }
  }

  std::vector<std::vector<quad>> memory_;
};

// What the verbs write besides the table.
struct cpu_outputs {
  cell outbox_job;
  std::vector<std::unique_ptr<cpu_table>> outboxes;  // for append, the one that is appended to
  std::vector<int> indices;

  explicit cpu_outputs(const cell& job) : outbox_job(job) {
    const bool one = job.action == verb::extract || job.action == verb::append;
    const int count = job.action == verb::split ? split_outboxes : one ? 1 : 0;
    outbox_job.capacity = (count > 1 ? job.rows / count * 5 / 4 : job.rows) + 1000;
    for (int i = 0; i < count; ++i) outboxes.push_back(std::make_unique<cpu_table>(outbox_job));
    if (job.action == verb::indices) indices.resize(job.capacity + 1);
  }
};

template <class Key>
using word_of = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;

// The step of the update cells.
template <class Key, class... Words>
bool advance(Key key, Words&... companions) {
  (++companions, ...);
  return key > 0;
}

void add_cpu_rivals(std::vector<cpu_method>& methods, const cpu_table& t, cpu_outputs& outputs);

}  // namespace bench
