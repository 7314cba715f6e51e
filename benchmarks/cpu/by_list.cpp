// Rivals that list row indices first, and then move each column by the list.
#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "loops.hpp"

namespace bench {
namespace {

std::int64_t count_set(const std::uint8_t* first, const std::uint8_t* last) {
  constexpr int group = 128;  // its sum fits a byte, so a vector adds many flags at once
  std::int64_t sum = 0;
  for (; last - first >= group; first += group)
    sum += std::accumulate(first, first + group, std::uint8_t{0});
  return std::accumulate(first, last, sum);
}

// Lists the rows from `first` to `last` whose flag is `wanted`. Threads count their parts first, to
// know where to write.
std::span<int> list_rows(const std::uint8_t* keep, std::int64_t first, std::int64_t last,
                         bool wanted, int* list, int threads) {
  const int flip = wanted ? 0 : 1;
  std::vector<std::int64_t> starts(threads + 1);
  const auto in_own_part = [&](auto body) {
    in_parts(threads, last - first,
             [&](const part& own) { body(part{own.index, first + own.first, first + own.last}); });
  };
  in_own_part([&](const part& rows) {
    const std::int64_t kept = count_set(keep + rows.first, keep + rows.last);
    starts[rows.index + 1] = wanted ? kept : rows.last - rows.first - kept;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  in_own_part([&](const part& rows) {
    int* next = list + starts[rows.index];
    const int* end = list + starts[rows.index + 1];
    const bool sparse = (end - next) * 16 < rows.last - rows.first;
    for (auto i = static_cast<int>(rows.first); next != end; ++i) {
      if (sparse) {
        const void* found = std::memchr(keep + i, wanted ? 1 : 0, rows.last - i);
        i = static_cast<int>(static_cast<const std::uint8_t*>(found) - keep);
      }
      *next = i;
      next += keep[i] ^ flip;
    }
  });
  return {list, static_cast<std::size_t>(starts.back())};
}

// `to` may be the plane itself, if the list rises.
void gather(char* to, const plane& from, std::span<const int> list) {
  with_rows(from.bytes, [to, list, column = from.data](auto rows) {
    char* next = to;
    for (const int row : list) {
      rows.copy(next, column + row * rows.bytes);
      next += rows.bytes;
    }
  });
}

// Closes the gaps that the listed rows leave.
void slide_runs(const plane& column, std::span<const int> dropped, std::int64_t count) {
  const std::int64_t bytes = column.bytes;
  for (std::int64_t j = 0; j < std::ssize(dropped); ++j) {
    const std::int64_t first = dropped[j] + 1;
    const std::int64_t last = j + 1 < std::ssize(dropped) ? dropped[j + 1] : count;
    if (first == last) continue;
    std::memmove(column.data + (first - j - 1) * bytes, column.data + first * bytes,
                 (last - first) * bytes);
  }
}

// How the kept rows reach the front.
enum class slide : std::uint8_t {
  by_row,
  by_run,
  through_buffer,  // so that threads can share a plane
};

class listed_rows {
 public:
  listed_rows(const cpu_table& t, const cpu_outputs& outputs, int threads, slide way)
      : t_(t),
        outputs_(outputs),
        threads_(threads),
        way_(way),
        flags_(t.job.rows),
        rows_(t.job.rows),
        by_label_(t.job.action == verb::split ? t.job.rows : 0) {
    if (way == slide::through_buffer || t.job.action == verb::partition)
      buffers_ = std::make_shared<plane_buffers>(t, threads == 1 || way == slide::through_buffer);
  }

  [[nodiscard]] std::int64_t scratch_bytes() const {
    return 5 * t_.job.rows + 4 * std::ssize(by_label_) + (buffers_ ? buffers_->bytes() : 0);
  }

  std::int64_t operator()() {
    update_rows(t_, threads_);
    make_lists();
    if (way_ == slide::through_buffer) {
      for (std::int64_t p = 0; p < std::ssize(t_.planes); ++p) move_on_threads(p);
    } else {
      on_threads(threads_, std::ssize(t_.planes), [&](std::int64_t p) { move(p); });
    }
    return kept_;
  }

 private:
  void make_lists() {
    const std::int64_t count = t_.job.rows;
    const std::uint8_t* keep = mark_rows(t_, flags_.data(), threads_);
    const void* gap = std::memchr(keep, 0, count);
    prefix_ = gap == nullptr ? count : static_cast<const std::uint8_t*>(gap) - keep;
    if (way_ == slide::by_run) {
      dropped_ = list_rows(keep, prefix_, count, false, rows_.data(), threads_);
      kept_ = count - std::ssize(dropped_);
    } else {
      movers_ = list_rows(keep, prefix_, count, true, rows_.data(), threads_);
      kept_ = prefix_ + std::ssize(movers_);
      if (!t_.job.only_keeps())
        dropped_ = list_rows(keep, prefix_, count, false, rows_.data() + movers_.size(), threads_);
    }
    leavers_[0] = dropped_;
    if (t_.job.action == verb::split) sort_by_label();
  }

  void sort_by_label() {
    std::array<std::size_t, split_outboxes> counts{};
    for (const int row : dropped_) ++counts[t_.labels[row]];
    std::array<int*, split_outboxes> next{};
    int* start = by_label_.data();
    for (int b = 0; b < split_outboxes; ++b) {
      leavers_[b] = {start, counts[b]};
      next[b] = std::exchange(start, start + counts[b]);
    }
    for (const int row : dropped_) *next[t_.labels[row]]++ = row;
  }

  void move(std::int64_t p) const {
    const plane& column = t_.planes[p];
    const bool partitions = t_.job.action == verb::partition;
    for (std::size_t b = 0; b < outputs_.outboxes.size(); ++b)
      gather(outputs_.outboxes[b]->planes[p].data, column, leavers_[b]);
    if (partitions) gather(buffers_->of(p), column, dropped_);
    if (way_ == slide::by_run) {
      slide_runs(column, dropped_, t_.job.rows);
    } else {
      gather(column.data + prefix_ * column.bytes, column, movers_);
    }
    if (partitions)
      std::memcpy(column.data + kept_ * column.bytes, buffers_->of(p),
                  dropped_.size() * column.bytes);
  }

  void move_on_threads(std::int64_t p) const {
    const plane& column = t_.planes[p];
    const std::int64_t bytes = column.bytes;
    char* buffer = buffers_->of(p);
    // In `rows_` the dropped rows follow the kept ones.
    const std::span<const int> returning(
        movers_.data(), movers_.size() + (t_.job.action == verb::partition ? dropped_.size() : 0));
    on_threads(threads_, threads_, [&](std::int64_t thread) {
      const auto gather_share = [&](char* to, std::span<const int> list) {
        const std::size_t first = list.size() * thread / threads_;
        const std::size_t last = list.size() * (thread + 1) / threads_;
        gather(to + first * bytes, column, list.subspan(first, last - first));
      };
      for (std::size_t b = 0; b < outputs_.outboxes.size(); ++b)
        gather_share(outputs_.outboxes[b]->planes[p].data, leavers_[b]);
      gather_share(buffer, returning);
    });
    in_parts(threads_, std::ssize(returning), [&](const part& rows) {
      std::memcpy(column.data + (prefix_ + rows.first) * bytes, buffer + rows.first * bytes,
                  (rows.last - rows.first) * bytes);
    });
  }

  const cpu_table& t_;
  const cpu_outputs& outputs_;
  int threads_;
  slide way_;
  std::vector<std::uint8_t> flags_;
  std::vector<int> rows_;
  std::vector<int> by_label_;
  std::shared_ptr<plane_buffers> buffers_;

  std::int64_t prefix_ = 0;  // the rows before the first that is dropped
  std::int64_t kept_ = 0;
  std::span<const int> movers_;  // the kept rows after the prefix
  std::span<const int> dropped_;
  std::array<std::span<const int>, split_outboxes> leavers_;
};

// order(indices, keeps) puts the kept rows first. Each column is then gathered through a buffer.
template <class Order>
void add_algorithm(cpu_methods& methods, const cpu_table& t, const char* name,
                   std::int64_t own_scratch, Order order) {
  const auto buffers = std::make_shared<plane_buffers>(t, true);
  const auto run = [&t, order, buffers, flags = std::vector<std::uint8_t>(t.job.rows),
                    indices = std::vector<int>(t.job.rows)]() mutable {
    const auto keeps = [keep = mark_rows(t, flags.data(), 1)](int row) { return keep[row] != 0; };
    std::ranges::iota(indices, 0);
    order(indices, keeps);
    const std::int64_t kept = std::ranges::partition_point(indices, keeps) - indices.begin();
    const std::int64_t rows = t.job.action == verb::partition ? t.job.rows : kept;
    for (const plane& column : t.planes) {
      gather(buffers->of(0), column, std::span(indices).first(rows));
      std::memcpy(column.data, buffers->of(0), rows * column.bytes);
    }
    return kept;
  };
  methods.push_back({name, role::stock, 5 * t.job.rows + own_scratch + buffers->bytes(), run});
}

void add_algorithms(cpu_methods& methods, const cpu_table& t) {
  add_algorithm(methods, t, "std::stable_partition + gather", 4 * t.job.rows,
                [](std::vector<int>& indices, auto keeps) {
                  std::stable_partition(indices.begin(), indices.end(), keeps);
                });
  add_algorithm(methods, t, "std::stable_sort + gather", 2 * t.job.rows,
                [](std::vector<int>& indices, auto keeps) {
                  std::stable_sort(indices.begin(), indices.end(),
                                   [&](int a, int b) { return keeps(a) > keeps(b); });
                });
}

}  // namespace

void add_list_rivals(cpu_methods& methods, const cpu_table& t, cpu_outputs& outputs, int threads) {
  const cell& job = t.job;
  if (job.action == verb::append) return;
  if (job.action == verb::indices) {
    const auto list = [&, threads, flags = std::vector<std::uint8_t>(job.rows)]() mutable {
      const std::uint8_t* keep = mark_rows(t, flags.data(), threads);
      return std::ssize(list_rows(keep, 0, t.job.rows, true, outputs.indices.data(), threads));
    };
    methods.push_back(
        {rival_name("flags, then a list", job, threads), role::stock, job.rows, list});
    return;
  }

  const auto add = [&](const char* name, slide way) {
    listed_rows rival(t, outputs, threads, way);
    const std::int64_t scratch = rival.scratch_bytes();
    methods.push_back({rival_name(name, job, threads), role::stock, scratch, std::move(rival)});
  };
  add("list, then a loop a column", slide::by_row);
  add("list, then memmove a run", slide::by_run);
  if (threads > 1 && std::ssize(t.planes) < 2 * threads)
    add("list, then gather and copy back", slide::through_buffer);

  // These do what the first list does, more slowly, and on long tables they take seconds.
  const std::int64_t most_rows = job.columns->is(8, 4) ? 5'000'000 : 100'000;
  if (job.action <= verb::unordered && job.threads == 1 && job.rows <= most_rows)
    add_algorithms(methods, t);
}

}  // namespace bench
