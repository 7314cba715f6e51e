#pragma once

#include <cstddef>
#include <cstdint>

namespace keepif::detail::cpu {

// One, two or four columns of one width, which keep the memory busier together than one by one. Or
// a slice of the bytes of one very wide column.
struct column_group {
  char* data[4];
  int count;
  std::int64_t pitch;
  std::int64_t bytes;

  static column_group of(char* column, std::int64_t row_bytes) {
    return {{column}, 1, row_bytes, row_bytes};
  }

  [[nodiscard]] bool dense() const { return pitch == bytes; }
  [[nodiscard]] column_group only(int column) const { return {{data[column]}, 1, pitch, bytes}; }

  // In the first column.
  [[nodiscard]] char* row(std::int64_t index) const { return data[0] + index * pitch; }
  // The place in a column that matches one in the first.
  [[nodiscard]] char* alongside(std::size_t column, char* place) const {
    return column == 0 ? place : data[column] + (place - data[0]);
  }
};

}  // namespace keepif::detail::cpu
