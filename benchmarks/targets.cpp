// The speed targets. Each is judged on the cells that were run: by the worst, unless it names a
// mean.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "report.hpp"

namespace bench {

namespace {

using filter = std::function<bool(const cell&)>;
using figure = std::function<double(const result&)>;

struct target {
  const char* name;
  filter applies;
  figure measure;
  double bound;
  bool at_most = false;
  bool by_mean = false;
};

constexpr std::int64_t large = 1 << 24;
constexpr std::int64_t mebibyte = 1 << 20;

filter operator&(const filter& a, const filter& b) {
  return [=](const cell& c) { return a(c) && b(c); };
}

bool on_gpu(const cell& c) { return c.threads == 0; }
// The targets for particular cells were set for the usual selector, and leave random cells to T12.
bool is_plain(const cell& c) { return c.by == selector::key && !c.drawn; }

filter doing(verb action) {
  return [=](const cell& c) { return c.action == action; };
}

filter gpu(verb action) { return doing(action) & on_gpu & is_plain; }

filter dropping(double share) {
  return [=](const cell& c) {
    return c.drops.dropped == share && c.drops.run_shift == 0 && c.drops.untouched == 0;
  };
}

filter floats(std::int64_t rows, std::int64_t capacity = 0) {
  return [=](const cell& c) {
    return c.columns->name == "8f" && c.rows == rows && c.capacity == std::max(rows, capacity);
  };
}

filter column(const char* name, std::int64_t least_rows, std::int64_t most_rows) {
  return [=](const cell& c) {
    return c.columns == find_shape(name) && c.rows >= least_rows && c.rows <= most_rows;
  };
}

filter bytes_from(std::int64_t bytes) {
  return [=](const cell& c) { return c.rows * c.columns->row_bytes() >= bytes; };
}

// The fastest of the methods that `chosen` accepts.
template <class Chosen>
double fastest(const result& r, Chosen chosen) {
  double best = not_timed;
  for (const timing& t : r.timings) {
    if (chosen(t)) best = std::fmin(best, t.best());
  }
  return best;
}

// A rival that cannot be captured is compared with keepif on a stream.
figure over(const char* method) {
  return [=](const result& r) {
    double ratio = not_timed;
    for (const timing& t : r.timings) {
      if (!t.method.contains(method)) continue;
      const timing& ours = r.timings[0];
      ratio = std::fmin(ratio, std::isnan(t.graph_us) ? t.direct_us / ours.direct_us
                                                      : t.graph_us / ours.graph_us);
    }
    return ratio;
  };
}

double over_stock(const result& r) {
  return fastest(r, [](const timing& t) { return t.kind == role::stock; }) / r.timings[0].best();
}
double over_all(const result& r) { return margin_over_rivals(r).ratio; }
double of_limit(const result& r) { return r.limit_us / r.timings[0].best(); }
double graph_us(const result& r) { return r.timings[0].graph_us; }

std::vector<target> targets(std::span<const result> results) {
  const filter usual = [](const cell& c) { return dropping(0.5)(c) || dropping(0.01)(c); };
  const filter compact = gpu(verb::compact);
  const filter first_user = compact & floats(69'000, 1'000'000);
  const filter big = floats(large) & usual;
  const filter partition = gpu(verb::partition) & big;
  const filter unordered = gpu(verb::unordered) & floats(large);
  const filter wide = [](const cell& c) { return c.columns->row_bytes() >= 32; };
  const filter quiet = [](const cell& c) {
    return c.rows >= large && (c.drops.dropped == 0 || c.drops.untouched > 0);
  };
  const filter cpu = [](const cell& c) {
    return c.threads > 0 && c.action == verb::compact && c.columns->name == "8f" && is_plain(c);
  };
  const filter one_thread = [](const cell& c) { return c.threads == 1; };
  const filter on_cpu = [](const cell& c) { return !on_gpu(c); };
  const filter drawn_gpu = [](const cell& c) { return c.drawn && on_gpu(c); };
  const filter drawn_cpu = [](const cell& c) { return c.drawn && !on_gpu(c) && c.rows >= 3000; };
  const filter ordered = [](const cell& c) { return c.action != verb::unordered; };
  const filter small = floats(69'000) & usual;
  const figure over_small_capacity = [=](const result& r) {
    for (const result& other : results) {
      if ((first_user & dropping(r.job.drops.dropped))(other.job))
        return graph_us(r) / graph_us(other);
    }
    return not_timed;
  };
  const figure key_reads = [](const result& r) { return 1 / over("read the key")(r); };

  return {
      {"T1  small table, over stock that reads the count back", first_user, over("count read back"),
       4},
      {"T1  small table, over stock on the whole capacity", first_user, over("over the capacity"),
       2},
      {"T1  small table, us a step in a graph", first_user, graph_us, 4.5, true},
      {"T1  the same in a capacity of 2^26, relative", compact & floats(69'000, 1 << 26),
       over_small_capacity, 1.2, true},
      {"T2  large tables, share of the limit", compact & usual & wide & bytes_from(512 * mebibyte),
       of_limit, 0.9},
      {"T2  2^24 x 8 floats, share of the limit", compact & big, of_limit, 0.9},
      {"T2  2^24 x 8 floats, half dropped, over stock", compact & big & dropping(0.5), over_stock,
       1.9},
      {"T4  partition, over thrust::stable_partition", partition, over("thrust::stable_partition"),
       3},
      {"T4  partition, over Thrust's sort-by-key", partition, over("thrust::stable_sort_by_key"),
       5},
      {"T4  partition, 1% dropped, over CUB + copy back", partition & dropping(0.01),
       over("cub partition"), 2},
      {"T4  partition, half dropped, over CUB + copy back", partition & dropping(0.5),
       over("cub partition"), 1.5},
      {"T5  69,000 rows, over Thrust's sort-by-key", first_user, over("thrust::stable_sort_by_key"),
       7},
      {"T5  2^24 rows, over Thrust's sort-by-key", compact & big,
       over("thrust::stable_sort_by_key"), 7},
      {"T6  unordered, 1% dropped, over stock", unordered & dropping(0.01), over_stock, 6},
      {"T6  unordered, 0.03% dropped, over stock", unordered & dropping(0.0003), over_stock, 15},
      {"T6  unordered, over CUB's hole fill", gpu(verb::unordered), over("hole fill"), 1},
      {"T7  fused update, over an update and stock", gpu(verb::update) & big, over_stock, 2},
      {"T8  untouched prefix, in reads of the key", compact & quiet, key_reads, 1.5, true},
      {"T9  extract, share of the limit", gpu(verb::extract) & bytes_from(512 * mebibyte), of_limit,
       0.8},
      {"T9  split, share of the limit", gpu(verb::split) & bytes_from(512 * mebibyte), of_limit,
       0.8},
      {"T9  append, share of the limit", gpu(verb::append) & bytes_from(512 * mebibyte), of_limit,
       0.8},
      {"T10 CPU in cache, over the best plain loop", cpu & one_thread & floats(69'000) & usual,
       over_stock, 2},
      {"T10 CPU out of cache, share of memmove", cpu & big, over("memmove"), 0.8},
      {"T12 GPU, over the best rival, geometric mean", drawn_gpu & ordered, over_all, 1.5, false,
       true},
      {"T12 GPU, any shape, over the best rival", drawn_gpu & ordered, over_all, 0.85},
      {"T12 GPU, unordered, in times of compact", drawn_gpu & doing(verb::unordered),
       relative_to_compact, 1.5, true},
      {"T12 CPU, one thread, geometric mean", drawn_cpu & ordered & one_thread, over_all, 2.5,
       false, true},
      {"T12 CPU, many threads, geometric mean", drawn_cpu & ordered & std::not_fn(one_thread),
       over_all, 2.5, false, true},
      {"T12 CPU, from 3,000 rows, over the best rival", drawn_cpu & ordered, over_all, 0.85},
      {"T12 CPU, unordered, in times of compact", drawn_cpu & doing(verb::unordered),
       relative_to_compact, 1.5, true},
      {"T13 one column of 2^26 floats, over CUB", compact & usual & column("1f", 1 << 26, 1 << 26),
       over_all, 1.25},
      {"T13 one column of 2^24 floats, over CUB", compact & usual & column("1f", large, large),
       over_all, 1.15},
      {"T13 one column of a million bytes or more, over CUB",
       compact & column("1b", 1'000'000, 1 << 30), over_all, 1},
      {"T14 1,000 rows, us a step in a graph", compact & floats(1000) & usual, graph_us, 2.5, true},
      {"T14 69,000 rows, partition, us a step in a graph", gpu(verb::partition) & small, graph_us,
       6, true},
      {"T14 69,000 rows, extract, us a step in a graph", gpu(verb::extract) & small, graph_us, 6,
       true},
      {"T14 69,000 rows, unordered, us a step in a graph", gpu(verb::unordered) & small, graph_us,
       6, true},
      {"T14 any update, in times of its kernel and compact", doing(verb::update) & on_gpu,
       relative_to_compact, 1.1, true},
      {"T14 any CPU update, in times of its loop and compact", doing(verb::update) & on_cpu,
       relative_to_compact, 1.1, true},
  };
}

void print_line(const char* name, double value, double bound, bool at_most,
                const std::string& where) {
  const bool met = at_most ? value <= bound : value >= bound;
  std::printf("%-6s %-54s %6.2f (%s %g)%s\n", met ? "met" : "MISSED", name, value,
              at_most ? "at most" : "at least", bound, met ? "" : where.c_str());
}

}  // namespace

void print_targets(std::span<const result> results, double call_overhead_us) {
  std::printf("\nTargets, each by its worst cell unless it names a mean:\n");
  for (const target& t : targets(results)) {
    const result* worst = nullptr;
    double value = not_timed;
    std::vector<double> values;
    for (const result& r : results) {
      const double found = t.applies(r.job) ? t.measure(r) : not_timed;
      if (std::isnan(found)) continue;
      values.push_back(found);
      if (worst == nullptr || (t.at_most ? found > value : found < value)) {
        worst = &r;
        value = found;
      }
    }
    if (worst == nullptr) continue;
    if (t.by_mean) {
      print_line(t.name, geometric_mean(values), t.bound, t.at_most, "");
    } else {
      print_line(t.name, value, t.bound, t.at_most, " at " + worst->job.describe());
    }
  }
  if (!std::isnan(call_overhead_us)) {
    print_line("    host time that a verb adds to its launch, us", call_overhead_us, 0.5, true, "");
  }
}

}  // namespace bench
