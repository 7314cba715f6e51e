// A cell is one job, timed with keepif and with each rival.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "shape.hpp"

#ifdef __CUDACC__
#define BENCH_HOST_DEVICE __host__ __device__
#else
#define BENCH_HOST_DEVICE
#endif

namespace bench {

enum class verb : std::uint8_t {
  compact,
  partition,
  unordered,
  update,
  extract,
  split,
  append,
  indices
};
inline constexpr const char* verb_names[] = {"compact", "partition", "unordered", "update",
                                             "extract", "split",     "append",    "indices"};
inline constexpr int split_outboxes = 8;

// How keepif is told which rows stay.
enum class selector : std::uint8_t {
  key,     // a comparison on the key; for update, a light callable; for split, an array of labels
  mask,    // keep_where
  lambda,  // keep_if with a light callable
  rows,    // keep_rows; for split, a callable
  heavy,   // keep_if or update with a callable that needs many registers
};
inline constexpr const char* selector_names[] = {"key", "mask", "lambda", "rows", "heavy"};

BENCH_HOST_DEVICE inline std::uint32_t mix(std::uint32_t x) {
  x = (x ^ x >> 16) * 0x21f0aaadU;
  x = (x ^ x >> 15) * 0x735a2d97U;
  return x ^ x >> 15;
}

// Which rows drop. Up to 2^32 rows.
struct pattern {
  double dropped;        // the share of rows after the prefix
  int run_shift = 0;     // rows drop in runs of 2^run_shift
  double untouched = 0;  // the share of the table, at its front, in which none drops
};

struct rule {
  std::uint64_t threshold;
  std::int64_t prefix;
  int run_shift;
  std::uint32_t seed;

  rule(const pattern& p, std::int64_t rows, std::uint32_t draw = 0)
      : threshold(static_cast<std::uint64_t>(std::ldexp(p.dropped, 32))),
        prefix(static_cast<std::int64_t>(p.untouched * static_cast<double>(rows))),
        run_shift(p.run_shift),
        seed(mix(draw + 1)) {}

  [[nodiscard]] BENCH_HOST_DEVICE bool keeps(std::int64_t row) const {
    return row < prefix || mix(static_cast<std::uint32_t>(row >> run_shift) + seed) >= threshold;
  }
  // For split.
  [[nodiscard]] BENCH_HOST_DEVICE int label(std::int64_t row) const {
    return keeps(row) ? -1
                      : static_cast<int>(mix(~static_cast<std::uint32_t>(row)) % split_outboxes);
  }
};

struct cell {
  int threads;  // on the CPU; 0 on the GPU
  verb action;
  const shape* columns;
  std::int64_t rows;
  std::int64_t capacity;
  pattern drops;
  selector by = selector::key;
  bool drawn = false;  // at random

  // Whether the verb takes this selector and this shape.
  [[nodiscard]] bool is_possible() const;
  // Whether the verb leaves the kept rows in the table, and does nothing with the others.
  [[nodiscard]] bool only_keeps() const {
    return action == verb::compact || action == verb::unordered || action == verb::update;
  }
  [[nodiscard]] std::string describe() const;
  // The options that run this cell alone.
  [[nodiscard]] std::string flags() const;
};

std::string backend_name(int threads);

enum class role : std::uint8_t {
  keepif,
  keepif_variant,  // another selector, or the same job through compact
  stock,           // in place, through the public interface of CUB, Thrust or std; or a plain loop
  rival,           // any other way to get the result
  yardstick,       // not the same job
  unbuilt,         // a rival that could not be built; its name says why, and it has no times
};
inline constexpr const char* role_names[] = {"keepif", "variant",   "stock",
                                             "rival",  "yardstick", "unbuilt"};

// The variant that compact_unordered and update_and_compact are held to. For an update, a kernel or
// a loop of its own runs first.
inline constexpr const char* through_compact = "keepif, through compact";

inline constexpr double not_timed = std::numeric_limits<double>::quiet_NaN();

struct timing {
  std::string method;
  role kind;
  std::int64_t scratch_bytes;
  double direct_us = not_timed;  // called on a stream, or on the CPU
  double graph_us = not_timed;

  [[nodiscard]] double best() const { return std::fmin(direct_us, graph_us); }
};

struct result {
  cell job;
  double limit_us;              // the bytes that must move, at the speed of a copy
  std::vector<timing> timings;  // keepif's first
};

// Each runner checks every method's result before it times it, and throws if one is wrong.
// With `rivals` false it times keepif and the yardsticks only.
result run_on_cpu(const cell& job, bool rivals);
result run_on_gpu(const cell& job, bool rivals);
// Empty if there is none.
std::string gpu_name();
// The host's time to queue one compact of 8 columns, less that of one empty launch.
double gpu_call_overhead_us();

// The bytes that `job` must read and write, given how many rows are kept, how many come before the
// first that is dropped, and how many holes lie below the new count.
double bytes_to_move(const cell& job, std::int64_t kept, std::int64_t prefix, std::int64_t holes);

}  // namespace bench
