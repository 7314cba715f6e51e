// The columns of a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace bench {

inline constexpr int max_columns = 70;

struct shape {
  std::string name;
  std::vector<int> widths;  // of each column: bytes a row, in each of its planes
  std::vector<int> planes;  // of each column; they lie a capacity apart
  int offset = 0;           // of every column from an aligned address, in rows

  // Whether the first column is the key. Other shapes are filtered by a separate byte mask.
  [[nodiscard]] bool has_key() const {
    return starts_with(1, 1) || starts_with(1, 4) || starts_with(1, 8);
  }
  [[nodiscard]] int key_bytes() const { return has_key() ? widths[0] : 1; }
  [[nodiscard]] bool is(std::size_t columns, int width) const {
    return widths.size() == columns && starts_with(columns, width);
  }
  // Whether it starts with that many columns of that width, each of one plane.
  [[nodiscard]] bool starts_with(std::size_t columns, int width) const;
  // How many of the first columns an update works on, the key included. 0: it has no update.
  [[nodiscard]] int updated_columns() const;
  [[nodiscard]] std::int64_t all_planes() const;
  [[nodiscard]] std::int64_t row_bytes() const;
};

std::vector<const shape*> named_shapes();

// Takes a name, or spells the columns out: "4x3_65_2p100+1" is three columns of 4 bytes, one of 65,
// and one of 100 planes of 2, all offset by a row. Throws if it is neither. The same text always
// gives the same pointer.
const shape* find_shape(const std::string& text);

}  // namespace bench
