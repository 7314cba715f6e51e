#include "suite.hpp"

#include <algorithm>
#include <initializer_list>

namespace bench {

namespace {

std::vector<const shape*> named(std::initializer_list<const char*> names) {
  std::vector<const shape*> found;
  for (const char* name : names) found.push_back(find_shape(name));
  return found;
}

std::vector<verb> other_verbs() {
  return {verb::partition, verb::unordered, verb::update, verb::extract,
          verb::split,     verb::append,    verb::indices};
}

constexpr std::int64_t power(int exponent) { return std::int64_t{1} << exponent; }

}  // namespace

void group::add_to(std::vector<cell>& cells, int threads) const {
  const std::int64_t max_bytes = threads == 0 ? power(33) : power(30);
  for (const verb action : verbs) {
    for (const shape* columns : shapes) {
      for (const std::int64_t n : rows) {
        if (std::max(n, capacity) > max_bytes / columns->row_bytes()) continue;
        for (const selector by : selectors) {
          for (const pattern& drops : patterns) {
            const cell job{threads, action, columns, n, std::max(n, capacity), drops, by};
            if (job.is_possible()) cells.push_back(job);
            if (action == verb::append) break;
          }
        }
      }
    }
  }
}

std::vector<group> gpu_suite(bool quick) {
  const std::vector<pattern> usual = {{0.5}, {0.01}};
  const std::vector<verb> compact = {verb::compact};
  const std::vector<verb> others = other_verbs();
  const auto floats = named({"8f"});
  std::vector<group> groups = {
      {compact, floats, {69'000}, usual, 1'000'000},
      {compact, floats, {69'000}, usual, power(26)},
      {compact, floats, {power(24)}, {{0}, {0.5, 0, 0.99}}},
      {{verb::unordered}, floats, {power(24)}, {{0.0003}}},
  };
  const group heavy_updates{{verb::update}, floats, {69'000, power(22)},
                            usual,          0,      {selector::heavy}};
  const group long_column{compact, named({"1f"}), {power(26)}, usual};
  if (quick) {
    groups.push_back({compact, floats, {69'000}, usual});
    groups.push_back({compact,
                      named({"8f", "8d", "1f", "8f+1", "row3", "row12", "row44", "row180"}),
                      {power(24)},
                      usual});
    groups.push_back({others, floats, {power(24)}, usual});
    groups.insert(groups.end(), {heavy_updates,
                                 long_column,
                                 {compact, named({"1b"}), {1'000'000, 4'500'000, power(24)}, usual},
                                 {compact, floats, {1000}, usual},
                                 {{verb::partition, verb::unordered, verb::update, verb::extract},
                                  floats,
                                  {69'000},
                                  usual}});
    return groups;
  }

  const std::vector<pattern> unusual = {{0.0003}, {0.2}, {0.99}, {1}, {0.5, 12}, {0.01, 8}};
  groups.insert(
      groups.end(),
      {{compact, named_shapes(), {1000, 69'000, 1'000'000, 4'500'000, power(24)}, usual},
       {compact, floats, {10'000, 250'000, 100'000'000, power(28)}, usual},
       {compact, named({"1f", "1b", "row3", "row12"}), {power(28)}, usual},
       {compact, floats, {167'772, 1'677'721}, usual, power(24)},
       {compact, named({"8f", "1f", "splat"}), {69'000, 4'500'000}, unusual},
       {compact, floats, {power(24)}, unusual},
       {compact, named({"8d", "1f", "pic", "row44"}), {power(26)}, {{0}, {0.5, 0, 0.99}}},
       {others, named({"8f", "pic", "row44"}), {69'000, 1'000'000, power(24)}, usual},
       {{verb::partition}, floats, {power(24)}, {{0.8}, {0.99}}},
       {{verb::partition, verb::indices}, named({"1f", "row44"}), {640'000}, {{0.02}, {0.3}}},
       heavy_updates,
       long_column});
  return groups;
}

std::vector<group> cpu_suite(bool quick) {
  const std::vector<pattern> usual = {{0.5}, {0.01}};
  if (quick) return {{{verb::compact}, named({"8f"}), {69'000, power(24)}, usual}};
  return {{{verb::compact}, named({"8f"}), {1000, 10'000, 69'000, 1'000'000, power(24)}, usual},
          {{verb::compact}, named({"8f"}), {69'000}, {{0}, {0.0003}, {0.2}, {0.99}, {0.5, 8}}},
          {{verb::compact},
           named({"1f", "1b", "8d", "pic", "row12", "row44"}),
           {30'000, 10'000'000},
           usual},
          {other_verbs(), named({"8f"}), {69'000, 4'500'000}, usual}};
}

}  // namespace bench
