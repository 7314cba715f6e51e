// What is printed after the last cell, besides the targets.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "report.hpp"

namespace bench {

namespace {

using ranking = std::vector<std::pair<double, const result*>>;

// The results for which `figure` is a number, lowest first.
ranking rank(std::span<const result> results, const std::function<double(const result&)>& figure) {
  ranking ranked;
  for (const result& r : results) {
    if (const double value = figure(r); !std::isnan(value)) ranked.emplace_back(value, &r);
  }
  std::ranges::sort(ranked);
  return ranked;
}

void print_first(const ranking& ranked, std::size_t count, bool with_compact) {
  for (const auto& [value, r] : std::span(ranked).first(std::min(count, ranked.size()))) {
    if (with_compact) std::printf("%.2fx the time of compact: ", relative_to_compact(*r));
    print_result(*r, false);
    std::printf("    %s\n", r->job.flags().c_str());
  }
}

void print_mean(const char* label, const ranking& ranked) {
  if (ranked.empty()) return;
  std::vector<double> ratios;
  for (const auto& [ratio, r] : ranked) ratios.push_back(ratio);
  std::printf("    %-10s %6zu %6td %8.2f %8.2f\n", label, ratios.size(),
              std::ranges::count_if(ratios, [](double ratio) { return ratio < 1; }),
              geometric_mean(ratios), ratios.front());
}

void print_drawn_on(std::span<const result> results, int threads) {
  const auto ratios = [&](auto accepts) {
    return rank(results, [&](const result& r) {
      const bool counts = r.job.threads == threads && r.job.action != verb::unordered;
      return counts && accepts(r.job) ? margin_over_rivals(r).ratio : not_timed;
    });
  };
  const std::string where = backend_name(threads);
  const ranking all = ratios([](const cell& /*any*/) { return true; });
  if (!all.empty()) {
    std::printf("\nRandom cells, %s: the best rival's time over keepif's.\n", where.c_str());
    std::printf("    %-10s %6s %6s %8s %8s\n", "", "cells", "lost", "geomean", "worst");
    for (int v = 0; v < std::ssize(verb_names); ++v)
      print_mean(verb_names[v], ratios([&](const cell& c) { return c.action == verb(v); }));
    print_mean("all", all);
    std::printf("The worst cells:\n");
    print_first(all, 10, false);
  }

  const ranking unordered = rank(results, [&](const result& r) {
    const bool counts = r.job.threads == threads && r.job.action == verb::unordered;
    return counts ? 1 / relative_to_compact(r) : not_timed;
  });
  if (unordered.empty()) return;
  std::printf("\nRandom cells, %s: unordered is held to compact. The worst of its %zu cells:\n",
              where.c_str(), unordered.size());
  print_first(unordered, 5, true);
}

}  // namespace

void print_worst(std::span<const result> results) {
  const ranking ranked = rank(results, [](const result& r) { return margin_over_rivals(r).ratio; });
  if (ranked.empty()) return;
  const auto lost = std::ranges::count_if(ranked, [](auto& each) { return each.first < 1; });
  std::printf("\nA rival is faster in %td of %zu cells. The worst cells:\n", lost, ranked.size());
  print_first(ranked, 10, false);
}

void print_drawn(std::span<const result> results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const int threads = results[i].job.threads;
    if (i == 0 || threads != results[i - 1].job.threads) print_drawn_on(results, threads);
  }
}

void print_unbuilt(std::span<const result> results) {
  std::map<std::string, int> cells;
  for (const result& r : results) {
    for (const timing& t : r.timings) {
      if (t.kind == role::unbuilt) ++cells[t.method];
    }
  }
  if (!cells.empty()) std::printf("\nRivals that could not be built, and in how many cells:\n");
  for (const auto& [method, count] : cells) std::printf("%6d  %s\n", count, method.c_str());
}

}  // namespace bench
