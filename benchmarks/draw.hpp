// Cells drawn at random, so that speed is measured on shapes that nobody tuned for.
#pragma once

#include <cstdint>
#include <vector>

#include "cell.hpp"

namespace bench {

// The same seed gives the same cells with any compiler, and a larger count only adds to them.
// `threads` is 0 for the GPU, whose tables may be larger.
std::vector<cell> draw_cells(int count, std::uint32_t seed, int threads);

}  // namespace bench
