// Moves a table's rows by a finished plan.
#pragma once

#include <cstdint>

#include "../table_data.hpp"
#include "plan.hpp"
#include "slide.hpp"

namespace keepif::detail::cpu {

void compact_rows(const table_data& t, const plan& p, const buffer_area& buffers);
void fill_holes(const table_data& t, const plan& p);
// `spill` holds half of the widest column.
void partition_rows(const table_data& t, const plan& p, const buffer_area& spill,
                    const buffer_area& buffers);
// The dropped rows go to `outbox`, from its row `at`.
void extract_rows(const table_data& t, const plan& p, const table_data& outbox, std::int64_t at,
                  const buffer_area& buffers);

// A memcpy on as many threads as it is worth.
void copy_bytes(char* to, const char* from, std::int64_t bytes);

}  // namespace keepif::detail::cpu
