// Compaction that tests and moves one part of the table after another, so that the arrays which the
// selector reads come from memory only once.
#pragma once

#include "../backend.hpp"

namespace keepif::detail::cpu {

bool can_compact_in_parts(const job& j, const selection& selector);

// If an update throws, the rows of its part and all later ones stay in the table.
void compact_in_parts(const job& j, const selection& selector, std::uint64_t* mask);

}  // namespace keepif::detail::cpu
