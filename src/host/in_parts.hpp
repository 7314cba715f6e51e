// Compaction that moves the selector's columns a part at a time, as it tests them, so that they
// come from memory only once.
#pragma once

#include "../backend.hpp"
#include "plan.hpp"

namespace keepif::detail::cpu {

bool can_compact_in_parts(const job& j, const selection& selector);

// If an update throws, the rows of its part and all later ones stay in the table.
void compact_in_parts(const job& j, const selection& selector, const plan_memory& memory);

}  // namespace keepif::detail::cpu
