#include <omp.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <fstream>
#include <map>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "draw.hpp"
#include "report.hpp"
#include "suite.hpp"

namespace bench {
namespace {

constexpr const char* usage = R"(Checks and then times keepif beside its rivals.

  --quick            only the cells that the targets name; about a minute
  --random N         N cells drawn at random in place of the suite, for each back end
  --seed S           with --random: which cells (default: 1)
  --backend B        gpu or cpu (default: both, where there is a GPU)
  --threads N,...    on the CPU (default: one, and then all)
  --verb V,...       compact, partition, unordered, update, extract, split, append, indices
  --shape S,...      8f, 1f, 1b, 8d, 8f+1, mixed35, pic, md, splat, row3, row12, row44, row180;
                     or the columns: 4x3_65_2p100+1 is three of 4 bytes a row, one of 65 and one
                     of 100 planes of 2, all offset by a row. An update needs 4x2, 4x8 or 8x8 first
  --selector S,...   key (a comparison), mask, rows (keep_rows); and if the first column has 4
                     bytes, lambda or heavy (a callable that needs many registers). An update takes
                     key, or heavy after 4x8; split takes key (labels) or rows (a callable)
  --rows N,...       these sizes in place of the suite, for compact on 8f unless others are named
  --capacity N       with --rows: the tables' capacity
  --dropped F,...    with --rows: the shares of rows dropped (default: 0.5,0.01)
  --run N            with --rows: rows drop in runs of N, a power of two
  --untouched F      with --rows: the share of the table, at its front, in which none drops
  --no-rivals        time keepif alone, to compare two builds quickly
  --brief            one line a cell
  --csv FILE         write every timing to FILE
)";

class arguments {
 public:
  explicit arguments(std::span<char* const> words) {
    const std::map<std::string, bool> takes_value = {
        {"--help", false},    {"--quick", false},  {"--no-rivals", false}, {"--brief", false},
        {"--backend", true},  {"--verb", true},    {"--shape", true},      {"--rows", true},
        {"--capacity", true}, {"--dropped", true}, {"--csv", true},        {"--random", true},
        {"--seed", true},     {"--threads", true}, {"--selector", true},   {"--run", true},
        {"--untouched", true}};
    for (std::size_t i = 1; i < words.size(); ++i) {
      const auto known = takes_value.find(words[i]);
      if (known == takes_value.end())
        throw std::invalid_argument(std::string("unknown option ") + words[i]);
      if (known->second && ++i == words.size())
        throw std::invalid_argument(known->first + " needs a value");
      given_[known->first] = words[i];
    }
  }

  [[nodiscard]] bool has(const char* name) const { return given_.contains(name); }
  [[nodiscard]] std::string value(const char* name, const char* otherwise = "") const {
    return has(name) ? given_.at(name) : otherwise;
  }

  template <class Parse>
  auto list(const char* name, Parse parse, const char* otherwise = "") const {
    std::vector<decltype(parse(std::string()))> items;
    std::istringstream in(value(name, otherwise));
    for (std::string item; std::getline(in, item, ',');) items.push_back(parse(item));
    return items;
  }

 private:
  std::map<std::string, std::string> given_;
};

template <class Enum>
Enum parse_name(std::span<const char* const> names, const char* kind, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw std::invalid_argument(std::format("there is no {} named {}", kind, name));
  return static_cast<Enum>(found - names.begin());
}

verb parse_verb(const std::string& name) { return parse_name<verb>(verb_names, "verb", name); }

selector parse_selector(const std::string& name) {
  return parse_name<selector>(selector_names, "selector", name);
}

double parse_number(const std::string& text, double low, double high) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != 0 || std::isnan(value) || value < low || value > high)
    throw std::invalid_argument(
        std::format("{} is not a number from {:.0f} to {:.0f}", text, low, high));
  return value;
}

std::int64_t parse_whole(const std::string& text, double low, double high) {
  const double value = parse_number(text, low, high);
  if (value != std::floor(value)) throw std::invalid_argument(text + " is not a whole number");
  return static_cast<std::int64_t>(value);
}

std::int64_t parse_rows(const std::string& text) { return parse_whole(text, 1, 1 << 30); }

void check_combination(const arguments& args) {
  const auto needs = [&](const char* option, const char* other) {
    if (args.has(option) && !args.has(other))
      throw std::invalid_argument(std::format("{} needs {}", option, other));
  };
  needs("--seed", "--random");
  for (const char* option : {"--capacity", "--dropped", "--run", "--untouched"})
    needs(option, "--rows");
  if (args.has("--random") && (args.has("--rows") || args.has("--quick")))
    throw std::invalid_argument("--random chooses the cells, so it takes no --rows or --quick");
}

// The cells that --rows asks for.
group custom_group(const arguments& args) {
  const auto run = static_cast<unsigned>(parse_rows(args.value("--run", "1")));
  if (!std::has_single_bit(run)) throw std::invalid_argument("--run needs a power of two");
  const double untouched = parse_number(args.value("--untouched", "0"), 0, 1);
  const auto parse_pattern = [&](const std::string& dropped) {
    return pattern{parse_number(dropped, 0, 1), std::countr_zero(run), untouched};
  };
  return {args.list("--verb", parse_verb, "compact"),
          args.list("--shape", find_shape, "8f"),
          args.list("--rows", parse_rows),
          args.list("--dropped", parse_pattern, "0.5,0.01"),
          parse_rows(args.value("--capacity", "1")),
          args.list("--selector", parse_selector, "key")};
}

// 0 stands for the GPU.
std::vector<int> choose_threads(const arguments& args, bool have_gpu) {
  const std::string backend = args.value("--backend");
  if (backend == "gpu" && !have_gpu) throw std::invalid_argument("there is no GPU");
  std::vector<int> counts;
  if (backend.empty() || backend == "cpu") {
    const auto parse = [](const std::string& text) {
      return static_cast<int>(parse_whole(text, 1, 1024));
    };
    counts = args.list("--threads", parse, "1");
    if (!args.has("--threads") && omp_get_max_threads() > 1)
      counts.push_back(omp_get_max_threads());
  }
  if (have_gpu && (backend.empty() || backend == "gpu")) counts.insert(counts.begin(), 0);
  return counts;
}

std::vector<cell> choose_cells(const arguments& args, bool have_gpu) {
  check_combination(args);
  std::vector<cell> cells;
  for (const int threads : choose_threads(args, have_gpu)) {
    if (args.has("--random")) {
      const std::vector<cell> drawn =
          draw_cells(parse_whole(args.value("--random"), 1, 100'000),
                     parse_whole(args.value("--seed", "1"), 0, 0xffffffff), threads);
      cells.insert(cells.end(), drawn.begin(), drawn.end());
    } else if (args.has("--rows")) {
      custom_group(args).add_to(cells, threads);
    } else {
      for (const group& each : (threads == 0 ? gpu_suite : cpu_suite)(args.has("--quick")))
        each.add_to(cells, threads);
    }
  }
  const auto verbs = args.list("--verb", parse_verb);
  const auto shapes = args.list("--shape", find_shape);
  const auto selectors = args.list("--selector", parse_selector);
  const auto leaves_out = [](const auto& wanted, auto item) {
    return !wanted.empty() && !std::ranges::contains(wanted, item);
  };
  std::erase_if(cells, [&](const cell& c) {
    return leaves_out(verbs, c.action) || leaves_out(shapes, c.columns) ||
           leaves_out(selectors, c.by);
  });
  if (cells.empty()) throw std::invalid_argument("no cell matches these options");
  return cells;
}

// Returns whether every cell ran and gave the right result. One that fails does not stop the rest.
bool run(const arguments& args) {
  const std::string gpu = args.value("--backend") == "cpu" ? "" : gpu_name();
  const std::vector<cell> cells = choose_cells(args, !gpu.empty());
  std::ofstream csv;
  if (args.has("--csv")) {
    csv.open(args.value("--csv"));
    if (!csv) throw std::invalid_argument("cannot write " + args.value("--csv"));
    write_csv_header(csv);
  }
  std::printf("GPU: %s. CPU threads: %d.\n", gpu.empty() ? "none" : gpu.c_str(),
              omp_get_max_threads());

  std::vector<result> results;
  std::string failures;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const cell& job = cells[i];
    std::printf("[%zu/%zu] ", i + 1, cells.size());
    try {
      results.push_back(
          (job.threads == 0 ? run_on_gpu : run_on_cpu)(job, !args.has("--no-rivals")));
    } catch (const std::exception& problem) {
      std::printf("%s: FAILED: %s\n", job.describe().c_str(), problem.what());
      failures += std::format("{}\n    {}\n", problem.what(), job.flags());
      continue;
    }
    print_result(results.back(), !args.has("--brief"));
    if (csv.is_open()) write_csv(csv, results.back());
  }
  (args.has("--random") ? print_drawn : print_worst)(results);
  print_unbuilt(results);
  const bool gpu_is_sound = cells[0].threads == 0 && failures.empty();
  print_targets(results, gpu_is_sound ? gpu_call_overhead_us() : not_timed);
  std::fflush(stdout);
  if (!failures.empty())
    std::fprintf(stderr, "\nThese cells failed, and count in no figure above:\n%s",
                 failures.c_str());
  return failures.empty();
}

}  // namespace

#if !KEEPIF_WITH_CUDA
std::string gpu_name() { return ""; }
double gpu_call_overhead_us() { return not_timed; }
result run_on_gpu(const cell& /*job*/, bool /*rivals*/) {
  throw std::logic_error("built without CUDA");
}
#endif

}  // namespace bench

int main(int count, char** words) {
  try {
    const bench::arguments args({words, words + count});
    if (args.has("--help")) {
      std::fputs(bench::usage, stdout);
      return 0;
    }
    return bench::run(args) ? 0 : 1;
  } catch (const std::invalid_argument& problem) {
    std::fprintf(stderr, "%s; see --help\n", problem.what());
    return 2;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
  }
}
