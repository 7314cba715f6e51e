// The points at which a test build forces rare schedules. It defines them first, in
// tests/stress/rare_schedules.cuh; in any other build they do nothing.
#pragma once

#include <cstdint>

#ifndef KEEPIF_RARE_SCHEDULES
namespace keepif::detail::gpu {

// Launches are tagged from 1 to this, and then from 1 again.
inline constexpr std::uint32_t last_tag = 0xffff;

// It lives as long as a block whose progress must not depend on which others are resident.
struct residence {};

// Any delay here must leave the result the same.
__device__ inline void may_stall() {}

}  // namespace keepif::detail::gpu
#endif
