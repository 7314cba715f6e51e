// Valid GPU memory and valid callers that are easy to mistake for others.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <thread>

#include "support/driver.hpp"
#include "support/gpu.hpp"

namespace testing_keepif {
namespace {

using ints = std::vector<int>;

class ContextOnGpu : public OnBackend<device> {
 protected:
  struct four_rows {
    array<device, int> id{iota(4)};
    array<device, int> odd{0, 1, 0, 1};
    array<device, index> count = scalar<device>(4);
    keepif::table t{4, count, {id}};

    void expect_odd_rows() const { EXPECT_EQ(id.read(count.front()), (ints{1, 3})); }
  };
};

TEST_F(ContextOnGpu, AThreadThatHasMadeNoCudaCall) {
  const four_rows rows;
  keepif::workspace ws(keepif::device, rows.t);
  std::thread([&] {
    EXPECT_NO_THROW(keepif::compact(ws, rows.t, keepif::keep_where(rows.odd)));
  }).join();
  rows.expect_odd_rows();
}

TEST_F(ContextOnGpu, MemoryThatAGraphAllocates) {
  const four_rows rows;
  keepif::workspace ws(keepif::device, rows.t);
  const gpu_stream stream;
  const gpu_graph graph(stream, [&] {
    void* mask = nullptr;
    cuda_ok(cudaMallocAsync(&mask, 16, stream.get()));
    cuda_ok(cudaMemcpyAsync(mask, rows.odd.data(), 16, cudaMemcpyDeviceToDevice, stream.get()));
    EXPECT_NO_THROW(
        keepif::compact(ws, rows.t, keepif::keep_where(static_cast<int*>(mask)), stream));
    cuda_ok(cudaFreeAsync(mask, stream.get()));
  });
  graph.launch();
  rows.expect_odd_rows();
}

TEST_F(ContextOnGpu, OrdinaryMemoryWorksWhereTheGpuCanUseIt) {
  const four_rows rows;
  keepif::workspace ws(keepif::device, rows.t);
  const ints odd = rows.odd.read();
  const gpu_stream stream;
  const auto compact = [&] { keepif::compact(ws, rows.t, keepif::keep_where(odd), stream); };
  if (gpu_can_use_ordinary_memory()) {
    compact();
    return rows.expect_odd_rows();
  }
  const gpu_graph graph(stream, [&] {
    expect_error(keepif::errc::wrong_memory_space, "ordinary host memory", compact);
  });
}

TEST_F(ContextOnGpu, AGreenContext) {
  const four_rows rows;
  CUdevResource all{};
  CUdevResource part{};
  unsigned parts = 1;
  CUdevResourceDesc description{};
  CUgreenCtx green{};
  CUcontext context{};
  CUcontext before{};
  ASSERT_EQ(DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM), CUDA_SUCCESS);
  ASSERT_EQ(DRIVER(cuDevSmResourceSplitByCount)(&part, &parts, &all, nullptr, 0, 8), CUDA_SUCCESS);
  ASSERT_EQ(DRIVER(cuDevResourceGenerateDesc)(&description, &part, 1), CUDA_SUCCESS);
  ASSERT_EQ(DRIVER(cuGreenCtxCreate)(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM),
            CUDA_SUCCESS);
  ASSERT_EQ(DRIVER(cuCtxFromGreenCtx)(&context, green), CUDA_SUCCESS);
  DRIVER(cuCtxGetCurrent)(&before);
  DRIVER(cuCtxSetCurrent)(context);
  EXPECT_NO_THROW({
    keepif::workspace ws(keepif::device, rows.t);
    const gpu_stream stream;
    keepif::compact(ws, rows.t, keepif::keep_where(rows.odd), stream);
    EXPECT_EQ(keepif::size(ws, rows.t, stream), 2);
  });
  DRIVER(cuCtxSetCurrent)(before);
  DRIVER(cuGreenCtxDestroy)(green);
  rows.expect_odd_rows();
}

TEST(Context, PairsOfHalvesAreColumns) {
  std::vector<__half2> halves{{1.0F, 2.0F}, {3.0F, 4.0F}};
  std::vector<__nv_bfloat162> brain_floats{{5.0F, 6.0F}, {7.0F, 8.0F}};
  int count = 2;
  const keepif::table t(2, &count, {halves, brain_floats});
  keepif::workspace ws(keepif::host, t);
  const bool second[] = {false, true};
  keepif::compact(ws, t, keepif::keep_where(second));
  EXPECT_EQ(static_cast<float>(halves[0].y) + static_cast<float>(brain_floats[0].x), 11);
}

}  // namespace
}  // namespace testing_keepif
