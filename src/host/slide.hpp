// The stable move: one side of a plan slides within its columns, and the other may be put aside.
#pragma once

#include <cstdint>

#include "track.hpp"

namespace keepif::detail::cpu {

// Memory in which threads hold rows for each other.
struct buffer_area {
  char* data;
  std::int64_t bytes;
};

// Where the rows that do not slide go, if anywhere: to the columns of an outbox from its row `at`,
// or to a spill area, `spill_pitch` bytes apart.
struct aside_area {
  const plane* outbox = nullptr;
  std::int64_t at = 0;
  char* spill = nullptr;
  std::int64_t spill_pitch = 0;
};

// Moves the columns on as many threads as they are worth.
void slide(std::span<const plane> columns, const track& way, const aside_area& aside,
           const buffer_area& buffers);

}  // namespace keepif::detail::cpu
