// What nvcc defines under --default-stream per-thread.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM

#include <keepif/stream.hpp>

namespace testing_keepif {

// NOLINTNEXTLINE(misc-use-internal-linkage): stream_test.cu declares it
CUstream_st* stream_zero_in_per_thread_mode() { return keepif::stream(nullptr).get(); }

}  // namespace testing_keepif
