#include "report.hpp"

#include <cmath>
#include <cstdio>
#include <format>
#include <string>
#include <utility>

namespace bench {

margin margin_over_rivals(const result& r) {
  const timing& ours = r.timings[0];
  margin worst;
  for (const timing& other : r.timings) {
    if (other.kind != role::stock && other.kind != role::rival) continue;
    const double ratio =
        std::fmin(other.direct_us / ours.direct_us, other.graph_us / ours.graph_us);
    if (worst.rival == nullptr || ratio < worst.ratio) worst = {ratio, &other};
  }
  return worst;
}

double relative_to_compact(const result& r) {
  const timing& ours = r.timings[0];
  for (const timing& other : r.timings) {
    if (other.method == through_compact) return ours.best() / other.best();
  }
  return not_timed;
}

double geometric_mean(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

namespace {

std::string number(double value) { return std::isnan(value) ? "-" : std::format("{:.2f}", value); }

}  // namespace

void print_result(const result& r, bool every_method) {
  const timing& ours = r.timings[0];
  std::printf("%s: %.1f us, %.0f%% of the limit", r.job.describe().c_str(), ours.best(),
              100 * r.limit_us / ours.best());
  if (const margin m = margin_over_rivals(r); m.rival != nullptr) {
    std::printf(", %.2fx %s", m.ratio, m.rival->method.c_str());
  }
  std::printf("\n");
  if (every_method) {
    std::printf("    %-42s %10s %10s %8s %14s\n", "", "direct us", "graph us", "ratio",
                "scratch bytes");
    for (const timing& t : r.timings) {
      if (t.kind == role::unbuilt) {
        std::printf("    not built: %s\n", t.method.c_str());
        continue;
      }
      std::printf("    %-42s %10s %10s %8.2f %14lld\n", t.method.c_str(),
                  number(t.direct_us).c_str(), number(t.graph_us).c_str(), t.best() / ours.best(),
                  static_cast<long long>(t.scratch_bytes));
    }
  }
  std::fflush(stdout);
}

void write_csv_header(std::ostream& out) {
  out << "backend,threads,verb,shape,row_bytes,rows,capacity,dropped,run,untouched,limit_us,method,"
         "role,direct_us,graph_us,scratch_bytes,selector,drawn\n";
}

void write_csv(std::ostream& out, const result& r) {
  const cell& c = r.job;
  const auto field = [](double value) { return std::isnan(value) ? "" : number(value); };
  for (const timing& t : r.timings) {
    out << std::format(
        "{},{},{},{},{},{},{},{:g},{},{:g},{},\"{}\",{},{},{},{},{},{:d}\n",
        c.threads == 0 ? "gpu" : "cpu", c.threads, verb_names[std::to_underlying(c.action)],
        c.columns->name, c.columns->row_bytes(), c.rows, c.capacity, c.drops.dropped,
        1 << c.drops.run_shift, c.drops.untouched, field(r.limit_us), t.method,
        role_names[std::to_underlying(t.kind)], field(t.direct_us), field(t.graph_us),
        t.scratch_bytes, selector_names[std::to_underlying(c.by)], c.drawn);
  }
  out.flush();
}

}  // namespace bench
