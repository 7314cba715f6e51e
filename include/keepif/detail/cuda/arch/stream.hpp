// The vendor's stream type, declared so that C++ files need none of its headers.
#pragma once

#include <cstdint>

struct CUstream_st;

namespace keepif::detail {

using native_stream = CUstream_st*;  // cudaStream_t

inline constexpr std::uintptr_t legacy_stream = 1;      // cudaStreamLegacy
inline constexpr std::uintptr_t per_thread_stream = 2;  // cudaStreamPerThread

}  // namespace keepif::detail

// What stream 0 means in the file that is being compiled.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define KEEPIF_DEFAULT_STREAM detail::per_thread_stream
#else
#define KEEPIF_DEFAULT_STREAM detail::legacy_stream
#endif
