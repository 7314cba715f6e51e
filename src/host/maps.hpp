#pragma once

#include "../backend.hpp"
#include "plan.hpp"

namespace keepif::detail::cpu {

// Writes the index maps that the job asks for.
void write_maps(const job& j, const plan& p, arrangement order);

}  // namespace keepif::detail::cpu
