// Runs a callable in each kind of kernel, and checks the rows.
#include <numeric>

#include "portable.hpp"

#ifdef __CUDACC_RDC__
__device__ bool is_odd(int id);
#else
namespace {
__device__ bool is_odd(int id) { return id % 2 == 1; }
}  // namespace
#endif

// Its alignment pads the static shared memory of every kernel in this file.
// NOLINTNEXTLINE(misc-use-internal-linkage): it must be compiled, though it is never launched
__global__ void aligned_neighbour(char* out) {
  extern __shared__ __align__(1024) char aligned[];
  *out = aligned[threadIdx.x];
}

namespace {

// Its operator is not const, which is no fault while it has nothing to change.
struct odd_ids {
  __device__ bool operator()(int id) { return is_odd(id); }  // NOLINT(readability-*)
};

void run(int n) {
  std::vector<int> ids(n);
  std::iota(ids.begin(), ids.end(), 0);
  const example::array<int> id(ids);
  const example::array<int> count(std::vector{n});
  const keepif::table t(n, count, {id});
  keepif::workspace ws(keepif::device, t);
  const auto selector = keepif::keep_if(id, odd_ids{});
#ifdef STALE_HEADERS
  try {
    keepif::compact(ws, t, selector, example::stream());
  } catch (const keepif::error& thrown) {
    example::expect(std::string(thrown.what()).find("rebuild it") != std::string::npos,
                    "the message");
    return example::expect(id.read(count.read(1)[0]) == ids, "the rows");
  }
  example::expect(false, "stale headers were accepted");
#else
  keepif::compact(ws, t, selector, example::stream());
  const auto label = [own = id.data()] __device__(std::int64_t row) {
    return is_odd(own[row] / 2) ? keepif::stay : keepif::discard;
  };
  keepif::split(ws, t, label, {}, example::stream());
  std::erase_if(ids, [](int own) { return own % 4 != 3; });
  example::expect(id.read(keepif::size(ws, t, example::stream())) == ids, "the rows");
#endif
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 5'000'000, run); }
