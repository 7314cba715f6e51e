// Describes a column of the benchmark to keepif.
#pragma once

#include <cstdint>

#include <keepif/column.hpp>

#include "row_types.hpp"

namespace bench {

inline keepif::column make_column(char* data, int bytes, int planes, std::int64_t pitch) {
  if (planes == 1) return keepif::column::bytes(data, bytes);
  const auto planes_of = [&](auto type) {
    return keepif::column::planes(reinterpret_cast<decltype(type)*>(data), planes, pitch);
  };
  switch (bytes) {
    case 1:
      return planes_of(std::uint8_t{});
    case 2:
      return planes_of(std::uint16_t{});
    case 4:
      return planes_of(std::uint32_t{});
    case 8:
      return planes_of(std::uint64_t{});
    default:
      return planes_of(quad{});
  }
}

}  // namespace bench
