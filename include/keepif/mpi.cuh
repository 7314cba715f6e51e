// mpi.hpp for nvcc: `migrate` also runs your own callables on the GPU.
#pragma once

#include <keepif/detail/cuda/address.cuh>
#include <keepif/keepif.cuh>
#include <keepif/mpi.hpp>
