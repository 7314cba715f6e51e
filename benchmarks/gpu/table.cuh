// The memory of one GPU cell, and the methods that work on it.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "../callables.hpp"
#include "../row_types.hpp"

namespace bench {

inline void ok(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline constexpr int block = 256;
inline unsigned blocks_for(std::int64_t items) { return static_cast<unsigned>(items / block + 1); }
__device__ inline std::int64_t thread_id() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

// For kernels that are written for up to eight columns.
struct first_columns {
  char* data[8];
};

struct column_set {
  int count;
  std::int64_t pitch;  // of the planes, in rows
  char* data[max_columns];
  int bytes[max_columns];
  int planes[max_columns];

  [[nodiscard]] first_columns first() const {
    first_columns some{};
    std::copy_n(data, 8, some.data);
    return some;
  }
  [[nodiscard]] char* at(int c, std::int64_t plane, std::int64_t row) const {
    return data[c] + (plane * pitch + row) * bytes[c];
  }
};

// Row from[j] goes to row to[j], or to row j without `to`, for j below *count.
struct row_list {
  const int* from;
  const int* to;
  const std::int64_t* count;
};

// Where a method leaves some rows.
enum class place : std::uint8_t { nowhere, table, second };

struct outcome {
  place kept = place::table;
  place dropped = place::nowhere;  // from row `kept` on, by label and in order
  bool unordered = false;
  bool dropped_reversed = false;
};

class gpu_table {
  std::vector<std::shared_ptr<void>> memory_;  // first, because other members are made from it

 public:
  explicit gpu_table(const cell& what);

  // Restores what a filter destroys: the keys, or the labels, and the counts.
  void redraw() const;
  // Restores every column.
  void fill() const;
  [[nodiscard]] bool shows(const outcome& expected, const std::int64_t* host_count) const;
  // Memory that lives as long as the cell.
  template <class T>
  T* allocate(std::int64_t size) {
    return static_cast<T*>(allocate_bytes(size * sizeof(T)));
  }

  [[nodiscard]] std::int64_t table_bytes() const { return job.rows * job.columns->row_bytes(); }

  const cell& job;
  const int rows;
  cudaStream_t stream;
  column_set columns{};
  column_set second{};  // a second buffer, which also holds the outboxes
  void* key = nullptr;  // column 0, or a byte mask
  // The key if that is no column; or a mask that agrees with it; or one that `prepare` writes.
  std::uint8_t* mask = nullptr;
  int* labels;  // for split
  int* indices;
  std::int64_t* count;   // live rows: set by redraw, and read and written by keepif
  std::int64_t* counts;  // the outboxes', emptied by redraw

  std::int64_t kept = 0;
  std::int64_t prefix = 0;
  std::int64_t holes = 0;
  std::int64_t outbox_first[split_outboxes + 1] = {};  // in `second`

 private:
  void* allocate_bytes(std::size_t bytes);
  void make_reference();

  int* order_ = nullptr;      // the rows, sorted stably by label
  int* unordered_ = nullptr;  // the kept rows as a hole fill leaves them
  int* wrong_ = nullptr;
};

struct method {
  std::string name;
  role kind;
  std::int64_t scratch_bytes;
  std::function<void()> run;  // leaves the rows kept in gpu_table::count
  outcome result = {};
  bool capturable = true;
  std::shared_ptr<std::int64_t> host_count =
      nullptr;         // for a method that leaves them there instead
  bool fused = false;  // a rival that does the work of `prepare` itself
};
using method_list = std::vector<method>;

inline void add_unbuilt(method_list& methods, const std::string& name, const std::string& reason) {
  methods.push_back({name + ": " + reason, role::unbuilt, 0, nullptr});
}

void add_keepif(method_list& methods, gpu_table& t, bool also_through_compact);
void add_yardsticks(method_list& methods, gpu_table& t);
void add_column_rivals(method_list& methods, gpu_table& t);
void add_index_rivals(method_list& methods, gpu_table& t);
void add_zipped_rivals(method_list& methods, gpu_table& t);
void add_swept_rivals(method_list& methods, gpu_table& t);
void add_thrust_rivals(method_list& methods, gpu_table& t);

// Queues a copy of `rows` of each column.
void copy_columns(const gpu_table& t, const column_set& from, const column_set& to,
                  std::int64_t rows);
// Queues a move of the listed rows of the table into `target`. `expected` sizes the grid.
void move_rows(const gpu_table& t, const column_set& target, const row_list& list,
               std::int64_t expected);
// Queues flags[i] = whether row i is kept, or with `kept` false, dropped.
void mark_rows(const gpu_table& t, std::uint8_t* flags, bool kept);
// Queues the kernel that runs before a rival, in place of the callable that keepif fuses. An update
// negates its columns other than the key, and a heavy callable writes the mask.
void prepare(const gpu_table& t);
inline bool needs_preparing(const cell& job) {
  return job.action == verb::update || job.by == selector::heavy;
}

// Calls `body` with the array that the rivals test: the mask if there is one, or else the key.
template <class Body>
void with_tested(const gpu_table& t, Body body) {
  if (t.mask != nullptr) return body(static_cast<const std::uint8_t*>(t.mask));
  with_key_type(*t.job.columns,
                [&](auto type) { body(static_cast<const decltype(type)*>(t.key)); });
}

// Sizes and allocates the scratch of a CUB call: call(scratch, bytes).
template <class Call>
auto with_scratch(gpu_table& t, std::int64_t& total_bytes, Call call) {
  std::size_t bytes = 0;
  ok(call(nullptr, bytes));
  void* scratch = t.allocate<char>(static_cast<std::int64_t>(bytes));
  total_bytes += static_cast<std::int64_t>(bytes);
  return [=] {
    std::size_t size = bytes;
    ok(call(scratch, size));
  };
}

}  // namespace bench
