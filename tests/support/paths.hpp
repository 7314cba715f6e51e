// Asks which paths calls took.
#pragma once

#include <omp.h>

#include <set>

#include <keepif/detail/path.hpp>

#include "backends.hpp"

namespace testing_keepif {

using keepif::detail::path;
using paths = std::set<path>;

template <class Space>
paths take_paths(keepif::workspace<Space>& ws) {
  keepif::detail::path_record taken = keepif::detail::take_paths(ws.backend());
  paths found;
  for (int i = 0; i < static_cast<int>(path::end); ++i) {
    if (taken.taken[i]) found.insert(static_cast<path>(i));
  }
  return found;
}

// With more threads than cores, the library never cuts its teams, however busy the machine is.
template <class Space>
class WithManyThreads : public OnBackend<Space> {
 protected:
  WithManyThreads() { omp_set_num_threads(omp_get_num_procs() + 1); }
  ~WithManyThreads() override { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

}  // namespace testing_keepif
