// The stable move: one side of a plan slides within its columns, and the other may be put aside.
#pragma once

#include <cstdint>

#include "../table_data.hpp"
#include "track.hpp"

namespace keepif::detail::cpu {

// Memory in which threads hold rows for each other.
struct buffer_area {
  char* data;
  std::int64_t bytes;
};

// Where the rows that do not slide go, if anywhere: to the columns of an outbox from its row `at`,
// or to a spill area, `spill_pitch` bytes apart.
struct siding {
  const plane* outbox = nullptr;
  std::int64_t at = 0;
  char* spill = nullptr;
  std::int64_t spill_pitch = 0;
};

// Moves the columns [first, last), on as many threads as they are worth.
void slide(const plane* first, const plane* last, const track& path, const siding& aside,
           const buffer_area& buffers);

}  // namespace keepif::detail::cpu
