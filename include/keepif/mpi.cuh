// mpi.hpp for nvcc: `migrate` also runs your own callables on the GPU.
#pragma once

#include <keepif/keepif.cuh>
#include <keepif/mpi.hpp>
