// A table on the CPU, and the ways to filter it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "../row_types.hpp"

namespace bench {

struct plane {
  char* data;
  int bytes;  // a row
};

class cpu_table {
 public:
  cpu_table(const cell& what, std::int64_t rows_of_room);

  // Restores what a filter destroys: the keys, the mask, the labels and the count.
  void draw_keys(std::uint32_t draw);
  void fill();
  void wipe();

  const cell& job;
  const std::int64_t capacity;
  std::vector<char*> columns;
  std::vector<plane> planes;       // of every column
  std::vector<std::uint8_t> mask;  // the key if that is no column, or else one that agrees with it
  std::vector<int> labels;         // for split
  char* key;
  std::int64_t count = 0;

 private:
  std::vector<std::vector<quad>> memory_;
};

// What the verbs write besides the table.
struct cpu_outputs {
  explicit cpu_outputs(const cell& job);

  std::vector<std::unique_ptr<cpu_table>> outboxes;  // for append, the one that is appended to
  std::vector<int> indices;
};

struct cpu_method {
  std::string name;
  role kind;
  std::int64_t scratch_bytes;
  std::function<std::int64_t()> run;  // returns the rows kept
  bool stable = true;
};
using cpu_methods = std::vector<cpu_method>;

// An update adds one to each of its columns but the key, as this type.
template <class Key>
using word_of = std::conditional_t<sizeof(Key) == 8, std::uint64_t, std::uint32_t>;

void add_keepif(cpu_methods& methods, cpu_table& t, cpu_outputs& outputs,
                bool also_through_compact);
void add_loop_rivals(cpu_methods& methods, const cpu_table& t, cpu_outputs& outputs, int threads);
void add_list_rivals(cpu_methods& methods, const cpu_table& t, cpu_outputs& outputs, int threads);

// Runs the update, if the cell has one, as a loop of its own.
void update_rows(const cpu_table& t, int threads);
// Returns a byte a row that is 1 if the row stays: the table's mask, or else `flags`, which it
// fills from the key or the labels.
const std::uint8_t* mark_rows(const cpu_table& t, std::uint8_t* flags, int threads);

}  // namespace bench
