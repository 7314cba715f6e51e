#pragma once

#include "../backend.hpp"
#include "geometry.hpp"

namespace keepif::detail::gpu {

// Fills in all of `args` but the scratch, or returns false if the job needs a plan instead.
// Unless it `moves`, the sweep only lists the kept rows.
bool prepare_sweep(const device_shape& device, const budget& room, const job& j,
                   const selection& selector, bool moves, sweep_args& args);

}  // namespace keepif::detail::gpu
