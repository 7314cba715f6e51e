// keepif for nvcc: all of keepif.hpp, and the verbs also run your own callables on the GPU.
#pragma once

#ifndef __CUDACC__
#error "keepif.cuh needs a CUDA compiler; include <keepif/keepif.hpp> in C++ files"
#endif

#include <keepif/detail/cuda/kernels/erase.cuh>
#include <keepif/keepif.hpp>
