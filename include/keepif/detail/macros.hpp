#pragma once

#define KEEPIF_API __attribute__((visibility("default")))

// A process may hold several copies of the CUDA runtime, and a kernel can only be launched through
// the copy that registered it. So kernels are static and their launchers hidden, which keeps them
// from being merged across libraries.
#define KEEPIF_HIDDEN __attribute__((visibility("hidden")))

#ifdef __CUDACC__
#define KEEPIF_HOST_DEVICE __host__ __device__
#else
#define KEEPIF_HOST_DEVICE
#endif
