#include "shape.hpp"

#include <bit>
#include <charconv>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace bench {

namespace {

constexpr std::pair<const char*, const char*> spellings[] = {
    {"8f", "4x8"},
    {"1f", "4"},
    {"1b", "1"},
    {"8d", "8x8"},
    {"8f+1", "4x8+1"},
    {"mixed35", "4_8_4_1_2_12_4_4_8_4_1_2_12_4_4_8_4_1_2_12_4_4_8_4_1_2_12_4_4_8_4_1_2_12_4"},
    {"pic", "8x8_4_2"},
    {"md", "4_32x5_24x3_12x2_8x8"},
    {"splat", "4_12x2_16_12_180_4_12x2_16_12_180_4_12x2_16_12_180_4x2"},
    {"row3", "3"},
    {"row12", "12"},
    {"row44", "44"},
    {"row180", "180"},
};

shape parse(const std::string& name, std::string_view rest) {
  const auto require = [&](bool condition, const std::string& problem) {
    if (!condition) throw std::invalid_argument("the shape " + name + " " + problem);
  };
  const auto take = [&](char sign) {
    const bool found = rest.starts_with(sign);
    if (found) rest.remove_prefix(1);
    return found;
  };
  const std::string unknown = "is neither a name nor a list of columns";
  const auto number = [&](int most, const std::string& what) {
    int value = 0;
    const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), value).ptr;
    require(end != rest.data(), unknown);
    require(value >= 1 && value <= most, "needs from 1 to " + std::to_string(most) + " " + what);
    rest.remove_prefix(end - rest.data());
    return value;
  };

  shape parsed{.name = name, .widths = {}, .planes = {}};
  do {
    const int width = number(1 << 26, "bytes in a column's row");
    const int planes = take('p') ? number(1 << 20, "planes in a column") : 1;
    const int times = take('x') ? number(max_columns, "columns") : 1;
    require(planes == 1 || (width <= 16 && std::has_single_bit(static_cast<unsigned>(width))),
            "needs planes of 1, 2, 4, 8 or 16 bytes");
    parsed.widths.insert(parsed.widths.end(), times, width);
    parsed.planes.insert(parsed.planes.end(), times, planes);
  } while (take('_'));
  if (take('+')) parsed.offset = number(15, "rows of offset");
  require(rest.empty(), unknown);
  require(parsed.widths.size() <= max_columns,
          "has more than " + std::to_string(max_columns) + " columns");
  return parsed;
}

}  // namespace

bool shape::starts_with(std::size_t columns, int width) const {
  for (std::size_t c = 0; c < columns; ++c) {
    if (c == widths.size() || widths[c] != width || planes[c] != 1) return false;
  }
  return true;
}

int shape::updated_columns() const {
  if (starts_with(8, 4) || starts_with(8, 8)) return 8;
  return starts_with(2, 4) ? 2 : 0;
}

std::int64_t shape::all_planes() const {
  return std::accumulate(planes.begin(), planes.end(), std::int64_t{0});
}

std::int64_t shape::row_bytes() const {
  return std::inner_product(widths.begin(), widths.end(), planes.begin(), std::int64_t{0});
}

std::vector<const shape*> named_shapes() {
  std::vector<const shape*> all;
  for (const auto& [name, spelling] : spellings) all.push_back(find_shape(name));
  return all;
}

const shape* find_shape(const std::string& text) {
  static std::map<std::string, shape> known = [] {
    std::map<std::string, shape> named;
    for (const auto& [name, spelling] : spellings) named.emplace(name, parse(name, spelling));
    return named;
  }();
  if (!known.contains(text)) known.emplace(text, parse(text, text));
  return &known.at(text);
}

}  // namespace bench
