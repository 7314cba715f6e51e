// The cells that the benchmark runs.
#pragma once

#include <string>
#include <vector>

#include "cell.hpp"

namespace bench {

const std::vector<shape>& all_shapes();
// Throws if there is none of that name.
const shape* find_shape(const std::string& name);

// Every combination of its members.
struct group {
  std::vector<verb> verbs;
  std::vector<const shape*> shapes;
  std::vector<std::int64_t> rows;
  std::vector<pattern> patterns;
  std::int64_t capacity = 0;  // 0: the same as the rows

  // Leaves out tables that are too large, and verbs that do not apply to a shape.
  void add_to(std::vector<cell>& cells, int threads) const;
};

// The quick suite has only the cells that the targets name.
std::vector<group> gpu_suite(bool quick);
std::vector<group> cpu_suite(bool quick);

}  // namespace bench
