// The cells that the benchmark runs.
#pragma once

#include <cstdint>
#include <vector>

#include "cell.hpp"

namespace bench {

// Every combination of its members.
struct group {
  std::vector<verb> verbs;
  std::vector<const shape*> shapes;
  std::vector<std::int64_t> rows;
  std::vector<pattern> patterns;
  std::int64_t capacity = 0;  // 0: the same as the rows
  std::vector<selector> selectors = {selector::key};

  // Leaves out tables that are too large, and cells that are not possible.
  void add_to(std::vector<cell>& cells, int threads) const;
};

// The quick suite has only the cells that the targets name.
std::vector<group> gpu_suite(bool quick);
std::vector<group> cpu_suite(bool quick);

}  // namespace bench
