#pragma once

#include <cstdint>

namespace keepif::detail {

// Calls `body` with a value of the unsigned type that is `bytes` wide: 1, 2, 4 or 8.
template <class Body>
auto with_key_width(std::int64_t bytes, Body body) {
  switch (bytes) {
    case 1:
      return body(std::uint8_t{});
    case 2:
      return body(std::uint16_t{});
    case 4:
      return body(std::uint32_t{});
    default:
      return body(std::uint64_t{});
  }
}

}  // namespace keepif::detail
