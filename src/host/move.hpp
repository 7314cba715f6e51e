// Moves a table's rows by a finished plan.
#pragma once

#include <cstdint>

#include "../table_data.hpp"
#include "plan.hpp"

namespace keepif::detail::cpu {

void compact_rows(const table_data& t, const plan& p);
void fill_holes(const table_data& t, const plan& p);
// `spill` holds half of the widest column.
void partition_rows(const table_data& t, const plan& p, char* spill);
// The dropped rows go to `outbox`, from its row `at`.
void extract_rows(const table_data& t, const plan& p, const table_data& outbox, std::int64_t at);

// A memcpy on as many threads as it is worth.
void copy_bytes(char* to, const char* from, std::int64_t bytes);

}  // namespace keepif::detail::cpu
