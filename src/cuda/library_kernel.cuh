// Kernels that are compiled into the library.
#pragma once

#include <keepif/detail/cuda/arch/runtime.cuh>
#include <keepif/detail/cuda/sync/launch.cuh>

#include "backend.hpp"

namespace keepif::detail::gpu {

// Define one at namespace scope, so that every workspace loads it.
class library_kernel {
 public:
  template <class Args>
  library_kernel(void (*function)(Args), shape block)
      : erased_(erase_kernel(kernel_layout_version, function, block)) {
    library_kernels().push_back(&erased_);
  }

  operator const kernel&() const { return erased_; }

 private:
  kernel erased_;
};

}  // namespace keepif::detail::gpu
