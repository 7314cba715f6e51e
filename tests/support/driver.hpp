#pragma once

#include <cuda.h>
#include <dlfcn.h>

// A function of CUDA's driver. Linking it would stop the tests from starting on a machine with
// none.
#define DRIVER(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), #name))
