#pragma once

#include <keepif/detail/path.hpp>

namespace keepif::detail {

// Notes a path that was chosen on the calling thread.
void note(path taken);

}  // namespace keepif::detail
