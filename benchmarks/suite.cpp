#include "suite.hpp"

#include <algorithm>
#include <stdexcept>

namespace bench {

namespace {

using widths = std::vector<int>;

widths repeated(int times, const widths& some, const widths& rest = {}) {
  widths all;
  for (int i = 0; i < times; ++i) all.insert(all.end(), some.begin(), some.end());
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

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

const std::vector<shape>& all_shapes() {
  static const std::vector<shape> shapes = {
      {"8f", repeated(8, {4})},
      {"1f", {4}},
      {"1b", {1}},
      {"8d", repeated(8, {8})},
      {"8f+1", repeated(8, {4}), 1},
      {"mixed35", repeated(5, {4, 8, 4, 1, 2, 12, 4})},
      {"pic", repeated(7, {8}, {8, 4, 2})},
      {"md", repeated(1, {4, 32, 32, 32, 32, 32, 24, 24, 24, 12, 12, 8, 8}, repeated(6, {8}))},
      {"splat", repeated(3, {4, 12, 12, 16, 12, 180}, {4, 4})},
      {"row3", {3}},
      {"row12", {12}},
      {"row44", {44}},
      {"row180", {180}},
  };
  return shapes;
}

const shape* find_shape(const std::string& name) {
  for (const shape& each : all_shapes()) {
    if (each.name == name) return &each;
  }
  throw std::invalid_argument("there is no shape named " + name);
}

void group::add_to(std::vector<cell>& cells, int threads) const {
  const std::int64_t max_bytes = threads == 0 ? power(33) : power(30);
  for (const verb action : verbs) {
    for (const shape* columns : shapes) {
      if (action == verb::update && !columns->is(8, 4) && !columns->is(8, 8)) continue;
      for (const std::int64_t n : rows) {
        if (std::max(n, capacity) * columns->row_bytes() > max_bytes) continue;
        for (const pattern& drops : patterns) {
          cells.push_back({threads, action, columns, n, std::max(n, capacity), drops});
          if (action == verb::append) break;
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
  if (quick) {
    groups.push_back({compact, floats, {69'000}, usual});
    groups.push_back({compact,
                      named({"8f", "8d", "1f", "8f+1", "row3", "row12", "row44", "row180"}),
                      {power(24)},
                      usual});
    groups.push_back({others, floats, {power(24)}, usual});
    return groups;
  }

  std::vector<const shape*> every_shape;
  for (const shape& each : all_shapes()) every_shape.push_back(&each);
  const std::vector<pattern> unusual = {{0.0003}, {0.2}, {0.99}, {1}, {0.5, 12}, {0.01, 8}};
  groups.insert(
      groups.end(),
      {{compact, every_shape, {1000, 69'000, 1'000'000, 4'500'000, power(24)}, usual},
       {compact, floats, {10'000, 250'000, 100'000'000, power(28)}, usual},
       {compact, named({"1f", "1b", "row3", "row12"}), {power(28)}, usual},
       {compact, floats, {167'772, 1'677'721}, usual, power(24)},
       {compact, named({"8f", "1f", "splat"}), {69'000, 4'500'000}, unusual},
       {compact, floats, {power(24)}, unusual},
       {compact, named({"8d", "1f", "pic", "row44"}), {power(26)}, {{0}, {0.5, 0, 0.99}}},
       {others, named({"8f", "pic", "row44"}), {69'000, 1'000'000, power(24)}, usual},
       {{verb::partition}, floats, {power(24)}, {{0.8}, {0.99}}},
       {{verb::partition, verb::indices}, named({"1f", "row44"}), {640'000}, {{0.02}, {0.3}}}});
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
