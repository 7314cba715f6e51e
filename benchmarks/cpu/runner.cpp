// Checks and times the CPU cells. Every call gets freshly drawn keys, so that no branch predictor
// can learn them.
#include <omp.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <iterator>
#include <memory>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include "loops.hpp"
#include "table.hpp"

namespace bench {
namespace {

// Shifts every plane down by a row, each thread its own part.
std::int64_t shift_planes(const cpu_table& t) {
  const cell& job = t.job;
  const bool large = job.rows > 1'000'000 || job.rows * job.columns->row_bytes() > 32'000'000;
  in_parts(large && job.rows >= 8 * job.threads ? job.threads : 1, job.rows, [&](const part& rows) {
    for (const plane& each : t.planes) {
      char* first = each.data + rows.first * each.bytes;
      std::memmove(first, first + each.bytes, (rows.last - rows.first - 1) * each.bytes);
    }
  });
  return 0;
}

// Whether the work depends on the draw, as it does when few rows drop or stay. All methods then get
// the same draw; there are too few branches to gain much from learning them.
bool depends_on_draw(const cell& job) {
  const auto runs = static_cast<double>(job.rows >> job.drops.run_shift);
  const double rarer = std::min(job.drops.dropped, 1 - job.drops.dropped);
  return runs * (1 - job.drops.untouched) * rarer < 32 || job.columns->row_bytes() >= 4096;
}

// The methods take turns, so that all see the same machine: a shared one's memory speed drifts.
// Random cells are many, so their turns are shorter, and a slow cell has only three.
std::vector<double> medians_us(cpu_table& t, const cpu_methods& methods) {
  using clock = std::chrono::steady_clock;
  using std::chrono::milliseconds;
  const auto begun = clock::now();
  std::vector<std::vector<double>> times(methods.size());
  const bool same_draw = depends_on_draw(t.job);
  std::uint32_t draw = 0;
  for (int turn = 0; turn < 7; ++turn) {
    if (t.job.drawn && turn >= 3 && clock::now() > begun + milliseconds(300)) break;
    for (std::size_t m = 0; m < methods.size(); ++m) {
      const auto stop = clock::now() + milliseconds(t.job.drawn ? 2 : 6);
      do {
        t.draw_keys(same_draw ? 0 : ++draw);
        const auto start = clock::now();
        methods[m].run();
        times[m].push_back(std::chrono::duration<double, std::micro>(clock::now() - start).count());
      } while (clock::now() < stop);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

// What the cell's table must become, to the last byte, after the first draw.
class reference {
 public:
  explicit reference(const cell& job) : job_(job), original_(job, job.rows), stable_(job.rows) {
    original_.fill();
    if (job.action == verb::update) {
      updated_ = std::make_unique<cpu_table>(job, job.rows);
      restore(*updated_);
      update_rows(*updated_, 1);
    }
    std::ranges::iota(stable_, 0);
    if (job.action == verb::append) {
      sent_[0] = stable_;
      kept = job.rows;
      return;
    }
    const rule drops(job.drops, job.rows);
    unordered_ = stable_;
    kept = std::ranges::stable_partition(stable_, [&](int i) { return drops.keeps(i); }).begin() -
           stable_.begin();
    while (prefix < kept && stable_[prefix] == prefix) ++prefix;
    for (std::int64_t j = 0; j < job.rows; ++j) {
      if (j < kept && stable_[j] >= kept) unordered_[stable_[kept + holes++]] = stable_[j];
      if (j >= kept)
        sent_[job.action == verb::split ? drops.label(stable_[j]) : 0].push_back(stable_[j]);
    }
    unordered_.resize(kept);
    if (job.action != verb::partition) stable_.resize(kept);
  }

  [[nodiscard]] bool accepts(const cpu_method& m, cpu_table& t, cpu_outputs& outputs) const {
    for (const auto& outbox : outputs.outboxes) outbox->wipe();
    std::ranges::fill(outputs.indices, -1);
    restore(t);
    if (m.run() != kept) return false;
    if (job_.action == verb::indices)
      return std::equal(stable_.begin(), stable_.end(), outputs.indices.begin());
    for (std::size_t b = 0; b < outputs.outboxes.size(); ++b) {
      if (!holds(*outputs.outboxes[b], sent_[b])) return false;
    }
    return holds(t, m.stable ? stable_ : unordered_);
  }

  std::int64_t kept = 0;
  std::int64_t prefix = 0;
  std::int64_t holes = 0;

 private:
  void restore(cpu_table& t) const {
    for (std::size_t p = 0; p < t.planes.size(); ++p)
      std::memcpy(t.planes[p].data, original_.planes[p].data, job_.rows * t.planes[p].bytes);
    t.draw_keys(0);
  }

  // Whether row j is the old row order[j].
  [[nodiscard]] bool holds(const cpu_table& t, std::span<const int> order) const {
    const cpu_table& source = updated_ ? *updated_ : original_;
    bool right = true;
    for (std::size_t p = 0; p < t.planes.size(); ++p) {
      with_rows(t.planes[p].bytes, [&](auto rows) {
        const char* found = t.planes[p].data;
        const char* old = source.planes[p].data;
        right = right && std::ranges::all_of(order, [&](int row) {
                  return std::memcmp(std::exchange(found, found + rows.bytes),
                                     old + row * rows.bytes, rows.bytes) == 0;
                });
      });
    }
    return right;
  }

  const cell& job_;
  cpu_table original_;
  std::unique_ptr<cpu_table> updated_;
  std::vector<int> stable_;  // the kept rows, and for partition the dropped ones too
  std::vector<int> unordered_;
  std::array<std::vector<int>, split_outboxes> sent_;
};

void add_rivals(cpu_methods& methods, const cpu_table& t, cpu_outputs& outputs) {
  const auto add = [&](int threads) {
    add_loop_rivals(methods, t, outputs, threads);
    add_list_rivals(methods, t, outputs, threads);
  };
  add(t.job.threads);
  // On a small table, waking the threads can cost more than they save.
  if (t.job.threads > 1 && t.job.rows * t.job.columns->row_bytes() <= 8 << 20) add(1);
}

}  // namespace

result run_on_cpu(const cell& job, bool rivals) {
  omp_set_num_threads(job.threads);
  cpu_table t(job, job.capacity);
  cpu_outputs outputs(job);
  cpu_methods methods;
  add_keepif(methods, t, outputs, rivals);
  methods.insert(methods.begin() + 1,
                 {"memmove", role::yardstick, 0, [&] { return shift_planes(t); }});
  if (rivals) add_rivals(methods, t, outputs);

  const reference expected(job);
  for (const cpu_method& m : methods) {
    if (m.kind != role::yardstick && !expected.accepts(m, t, outputs))
      throw std::runtime_error(m.name + " gave a wrong result");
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

}  // namespace bench
