#include <omp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <fstream>
#include <map>
#include <span>
#include <sstream>
#include <stdexcept>

#include "report.hpp"
#include "suite.hpp"

namespace bench {
namespace {

constexpr const char* usage = R"(Checks and then times keepif beside its rivals.

  --quick            only the cells that the targets name; under a minute
  --backend B        gpu or cpu (default: both, where there is a GPU)
  --verb V,...       compact, partition, unordered, update, extract, split, append, indices
  --shape S,...      8f, 1f, 1b, 8d, 8f+1, mixed35, pic, md, splat, row3, row12, row44, row180
  --rows N,...       these sizes in place of the suite, for compact and 8f unless others are named
  --capacity N       with --rows: the tables' capacity
  --dropped F,...    with --rows: the shares of rows dropped (default: 0.5,0.01)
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
        {"--capacity", true}, {"--dropped", true}, {"--csv", true}};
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
  [[nodiscard]] std::string value(const char* name) const {
    return has(name) ? given_.at(name) : "";
  }

  template <class Parse>
  auto list(const char* name, Parse parse) const {
    std::vector<decltype(parse(std::string()))> items;
    std::istringstream in(value(name));
    for (std::string item; std::getline(in, item, ',');) items.push_back(parse(item));
    return items;
  }

 private:
  std::map<std::string, std::string> given_;
};

verb parse_verb(const std::string& name) {
  const auto* found = std::ranges::find(verb_names, name);
  if (found == std::end(verb_names)) throw std::invalid_argument("there is no verb named " + name);
  return static_cast<verb>(found - verb_names);
}

double parse_number(const std::string& text, double low, double high) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != 0 || std::isnan(value) || value < low || value > high) {
    throw std::invalid_argument(std::format("{} is not a number from {} to {}", text, low, high));
  }
  return value;
}

std::int64_t parse_rows(const std::string& text) {
  return static_cast<std::int64_t>(parse_number(text, 1, 1 << 30));
}

std::vector<cell> choose_cells(const arguments& args, bool have_gpu) {
  const auto verbs = args.list("--verb", parse_verb);
  const auto shapes = args.list("--shape", find_shape);
  const auto patterns = args.list(
      "--dropped", [](const std::string& text) { return pattern{parse_number(text, 0, 1)}; });
  const group custom{verbs.empty() ? std::vector{verb::compact} : verbs,
                     shapes.empty() ? std::vector{find_shape("8f")} : shapes,
                     args.list("--rows", parse_rows),
                     patterns.empty() ? std::vector<pattern>{{0.5}, {0.01}} : patterns,
                     args.has("--capacity") ? parse_rows(args.value("--capacity")) : 0};

  const std::string backend = args.value("--backend");
  if (backend == "gpu" && !have_gpu) throw std::invalid_argument("there is no GPU");
  std::vector<int> thread_counts;
  if (have_gpu && (backend.empty() || backend == "gpu")) thread_counts.push_back(0);
  if (backend.empty() || backend == "cpu") {
    thread_counts.push_back(1);
    if (omp_get_max_threads() > 1) thread_counts.push_back(omp_get_max_threads());
  }

  std::vector<cell> cells;
  for (const int threads : thread_counts) {
    const auto suite = threads == 0 ? gpu_suite : cpu_suite;
    for (const group& each :
         args.has("--rows") ? std::vector{custom} : suite(args.has("--quick"))) {
      each.add_to(cells, threads);
    }
  }
  const auto leaves_out = [](const auto& wanted, auto item) {
    return !wanted.empty() && !std::ranges::contains(wanted, item);
  };
  std::erase_if(cells, [&](const cell& c) {
    return leaves_out(verbs, c.action) || leaves_out(shapes, c.columns);
  });
  if (cells.empty()) throw std::invalid_argument("no cell matches these options");
  return cells;
}

void run(const arguments& args) {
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
  for (const cell& job : cells) {
    std::printf("[%zu/%zu] ", results.size() + 1, cells.size());
    results.push_back((job.threads == 0 ? run_on_gpu : run_on_cpu)(job, !args.has("--no-rivals")));
    print_result(results.back(), !args.has("--brief"));
    if (csv.is_open()) write_csv(csv, results.back());
  }
  print_worst(results);
  print_unbuilt(results);
  print_targets(results, cells[0].threads == 0 ? gpu_call_overhead_us() : not_timed);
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
    } else {
      bench::run(args);
    }
    return 0;
  } catch (const std::invalid_argument& problem) {
    std::fprintf(stderr, "%s; see --help\n", problem.what());
    return 2;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "%s\n", problem.what());
    return 1;
  }
}
