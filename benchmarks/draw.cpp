#include "draw.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

namespace bench {

namespace {

constexpr std::int64_t kibibyte = 1 << 10;
constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t huge_row = 64 * kibibyte;

// The standard fixes the numbers that an engine gives, but not those of a distribution. Below, no
// expression draws twice where the order of evaluation is the compiler's choice.
class dice {
 public:
  explicit dice(std::uint32_t seed) : engine_(seed) {}

  double fraction() { return std::ldexp(static_cast<double>(engine_()), -32); }
  bool chance(double share) { return fraction() < share; }
  int below(std::int64_t end) { return static_cast<int>(fraction() * static_cast<double>(end)); }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  // From `low` to `high`, with every order of magnitude as likely as any other.
  std::int64_t scale(std::int64_t low, std::int64_t high) {
    const double span = static_cast<double>(high + 1) / static_cast<double>(low);
    return std::min(high, static_cast<std::int64_t>(low * std::pow(span, fraction())));
  }

 private:
  std::mt19937 engine_;
};

std::string columns_of(std::int64_t width, std::int64_t count = 1) {
  return std::to_string(width) + (count > 1 ? "x" + std::to_string(count) : "");
}

int scalar_width(dice& d) { return d.one_of({1, 2, 4, 4, 4, 8, 8}); }

std::int64_t narrow_width(dice& d) {
  const double kind = d.fraction();
  if (kind < 0.5) return scalar_width(d);
  if (kind < 0.75) return d.one_of({12, 16, 24, 32, 44, 180});
  return d.scale(3, 256);
}

// Whole vectors, whole floats, or any number of bytes.
std::int64_t wide_width(dice& d, std::int64_t low, std::int64_t high) {
  const int unit = d.one_of({16, 4, 1});
  return d.scale(low, high) / unit * unit;
}

std::string mixed_columns(dice& d, int most) {
  const int kinds = 2 + d.below(4);
  const std::int64_t total = d.scale(kinds, most);
  std::string text;
  for (int k = 0; k < kinds; ++k)
    text += (k > 0 ? "_" : "") + columns_of(narrow_width(d), (total + k) / kinds);
  return text;
}

std::string any_columns(dice& d, int most, std::int64_t most_planes) {
  const double kind = d.fraction();
  if (kind < 0.18) return columns_of(narrow_width(d));
  if (kind < 0.36) {
    const int width = scalar_width(d);
    return columns_of(width, d.scale(2, most));
  }
  if (kind < 0.64) return mixed_columns(d, most);

  const std::string key = d.chance(0.5) ? "4_" : "";
  if (kind < 0.76) return key + columns_of(wide_width(d, 256, huge_row));
  // The margin leaves room for the key, and for the columns of an update.
  if (kind < 0.88) return key + columns_of(wide_width(d, huge_row, 16 * mebibyte - 80));
  const int width = scalar_width(d);
  return key + columns_of(width) + "p" + std::to_string(d.scale(2, most_planes));
}

const shape* draw_shape(dice& d, verb action) {
  // select_indices reads only the key.
  if (action == verb::indices) return find_shape(d.one_of({"1b", "1f", "1f", "8"}));
  // The named shapes have rivals of their own, compiled for their types.
  if (d.chance(0.15)) {
    if (action == verb::update) return find_shape(d.one_of({"8f", "8d", "8f+1", "pic"}));
    const std::vector<const shape*> named = named_shapes();
    return named[d.below(std::ssize(named))];
  }
  // Nine tables of many planes take long to describe and check.
  const std::int64_t most_planes = action == verb::split ? 1 << 15 : 1 << 18;
  std::string text;
  if (action == verb::update) {
    text = d.one_of({"4x2", "4x8", "4x8", "8x8"});
    if (d.chance(0.7)) text += "_" + any_columns(d, max_columns - 8, most_planes);
  } else {
    text = any_columns(d, max_columns, most_planes);
  }
  return find_shape(d.chance(0.1) ? text + "+1" : text);
}

std::int64_t draw_rows(dice& d, const cell& job) {
  const std::int64_t row_bytes = job.columns->row_bytes();
  std::int64_t most = std::min<std::int64_t>(1024 * mebibyte / row_bytes, 1 << 26);
  if (job.threads > 0) {
    // A plain loop takes about a nanosecond an element, and the heavy callable a hundred a row.
    most = std::min(128 * mebibyte / row_bytes, (1 << 24) / job.columns->all_planes());
    if (job.by == selector::heavy) most = std::min<std::int64_t>(most, 1 << 18);
  }
  return d.scale(std::min<std::int64_t>(row_bytes >= huge_row ? 8 : 100, most), most);
}

// Shares are whole ten-thousandths, so that they print exactly. The rare side has a row or two even
// in a short table, or many cells would have nothing to do.
pattern draw_pattern(dice& d, std::int64_t rows) {
  const std::int64_t least = std::clamp<std::int64_t>(20'000 / rows, 1, 1'000);
  const double kind = d.fraction();
  const std::int64_t dropped = kind < 0.45   ? d.below(10'001)
                               : kind < 0.85 ? d.scale(least, 3'000)
                               : kind < 0.96 ? 10'000 - d.scale(least, 1'000)
                                             : d.one_of({0, 10'000});
  pattern drops{.dropped = static_cast<double>(dropped) / 10'000};
  const int run_shift = d.chance(0.15) ? 1 + d.below(12) : 0;
  if (rows >> run_shift >= 32) drops.run_shift = run_shift;
  if (d.chance(0.05) && rows >= 1000) drops.untouched = d.one_of({0.5, 0.9, 0.99});
  return drops;
}

}  // namespace

std::vector<cell> draw_cells(int count, std::uint32_t seed, int threads) {
  dice d(seed);
  std::vector<cell> cells(count);
  for (cell& job : cells) {
    job.threads = threads;
    job.drawn = true;
    job.action = static_cast<verb>(d.below(std::ssize(verb_names)));
    job.columns = draw_shape(d, job.action);
    do {
      job.by = static_cast<selector>(d.below(std::ssize(selector_names)));
    } while (!job.is_possible());
    job.rows = job.capacity = draw_rows(d, job);
    job.drops = draw_pattern(d, job.rows);
  }
  return cells;
}

}  // namespace bench
