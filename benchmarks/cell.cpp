#include "cell.hpp"

#include <format>
#include <utility>

namespace bench {

std::string backend_name(int threads) {
  return threads == 0 ? "gpu" : std::format("cpu x{}", threads);
}

bool cell::is_possible() const {
  switch (action) {
    case verb::update:
      if (by == selector::heavy) return columns->starts_with(8, 4);
      return by == selector::key && columns->updated_columns() > 0;
    case verb::split:
      return by == selector::key || by == selector::rows;
    case verb::append:
      return by == selector::key;
    default:
      // Each type of key would add kernels that take seconds to compile.
      return (by != selector::lambda && by != selector::heavy) || columns->key_bytes() == 4;
  }
}

std::string cell::describe() const {
  std::string text = std::format("{} {} {}, {}", backend_name(threads),
                                 verb_names[std::to_underlying(action)], columns->name, rows);
  if (capacity != rows) text += std::format(" of {}", capacity);
  text += " rows";
  if (action == verb::append) return text;
  text += std::format(", {:g}% dropped", 100 * drops.dropped);
  if (drops.run_shift > 0) text += std::format(" in runs of {}", 1 << drops.run_shift);
  if (drops.untouched > 0) text += std::format(" in the last {:g}%", 100 - 100 * drops.untouched);
  if (by != selector::key) text += std::format(", by {}", selector_names[std::to_underlying(by)]);
  return text;
}

std::string cell::flags() const {
  std::string text =
      threads == 0 ? "--backend gpu" : std::format("--backend cpu --threads {}", threads);
  text += std::format(" --verb {} --shape {} --rows {}", verb_names[std::to_underlying(action)],
                      columns->name, rows);
  if (capacity != rows) text += std::format(" --capacity {}", capacity);
  if (action == verb::append) return text;
  text += std::format(" --dropped {}", drops.dropped);
  if (drops.run_shift > 0) text += std::format(" --run {}", 1 << drops.run_shift);
  if (drops.untouched > 0) text += std::format(" --untouched {}", drops.untouched);
  if (by != selector::key)
    text += std::format(" --selector {}", selector_names[std::to_underlying(by)]);
  return text;
}

double bytes_to_move(const cell& job, std::int64_t kept, std::int64_t prefix, std::int64_t holes) {
  const std::int64_t n = job.rows;
  const std::int64_t row = job.columns->row_bytes();
  const bool keyed = job.columns->has_key() && job.by != selector::mask;
  const std::int64_t key = keyed ? job.columns->key_bytes() : 1;
  // Reading the key, where that is not part of reading the rows after the prefix.
  const std::int64_t test = (keyed ? prefix : n) * key;
  // Kept rows in runs let the dropped ones go unread; scattered ones share their cache sectors.
  const std::int64_t read = job.drops.run_shift > 0 || kept == prefix
                                ? (kept - prefix) * row + (keyed ? (n - kept) * key : 0)
                                : (n - prefix) * row;
  const auto bytes = [&]() -> std::int64_t {
    switch (job.action) {
      case verb::compact:
        return test + read + (kept - prefix) * row;
      case verb::unordered:
        return n * key + 2 * holes * row;
      case verb::update:
        return (n + kept) * row;
      case verb::split:
        return n * 4 + 2 * (n - prefix) * row;
      case verb::append:
        return 2 * n * row;
      case verb::indices:
        return n * key + kept * 4;
      default:
        return test + 2 * (n - prefix) * row;
    }
  };
  return static_cast<double>(bytes());
}

}  // namespace bench
