// Streams, graphs, and a GPU that is busy with other work.
#include <thrust/device_vector.h>
#include <cuda/stream_ref>

#include "support/gpu.hpp"
#include "support/load.cuh"
#include "support/trial.hpp"

namespace testing_keepif {

cudaStream_t stream_zero_in_per_thread_mode();  // per_thread_stream.cpp

namespace {

using StreamOnGpu = OnBackend<device>;
using ints = std::vector<int>;

TEST(Stream, ZeroMeansTheCallersDefaultStream) {
  EXPECT_EQ(keepif::stream(nullptr).get(), cudaStreamLegacy);
  EXPECT_EQ(keepif::stream(cuda::stream_ref(cudaStream_t{})).get(), cudaStreamLegacy);
  EXPECT_EQ(stream_zero_in_per_thread_mode(), cudaStreamPerThread);
}

void capture_the_first_call() {
  const array<device, int> id(iota(10));
  const auto divisor = scalar<device, int>(2);
  const auto count = scalar<device>(10);
  const keepif::table t(10, count, {id});
  keepif::workspace ws(keepif::device, t);
  const gpu_stream stream;
  const auto selector =
      keepif::keep_if(id, [d = divisor.data()] __device__(int i) { return i % *d != 0; });
  const gpu_graph graph(stream, [&] { keepif::compact(ws, t, selector, stream); });

  graph.launch();
  EXPECT_EQ(id.read(keepif::size(ws, t, stream)), (ints{1, 3, 5, 7, 9}));
  divisor.write({3});
  graph.launch();
  EXPECT_EQ(id.read(keepif::size(ws, t, stream)), (ints{1, 5, 7}));
}

TEST_F(StreamOnGpu, TheVeryFirstCallCanBeCaptured) { capture_the_first_call(); }

TEST_F(StreamOnGpu, TakesThrustVectors) {
  thrust::device_vector<int> x = iota(6);
  thrust::device_vector<int> count = ints{6};
  const keepif::table t(6, count.data(), {x});
  keepif::workspace ws(keepif::device, t);
  keepif::compact(ws, t, keepif::keep_if(x, keepif::between(2, 4)),
                  0);  // NOLINT(modernize-use-nullptr)
  EXPECT_EQ(keepif::size(ws, t, cudaStreamLegacy), 2);
  EXPECT_EQ(static_cast<int>(x[1]), 3);
}

// Every verb in turn, so that each replay of it can be checked against the reference.
struct pipeline {
  static constexpr index capacity = 1'500'000;
  std::vector<std::uint8_t> keep = tabulate(capacity, [](index i) { return i * i % 13 != 1; });
  array<device, int> labels{
      tabulate<int>(capacity, [&](index i) { return keep[i] != 0 ? keepif::stay : 0; })};
  model_table model{true, {{{4}, {12}, {1}}, capacity, 0}};
  model_table outbox = outbox_for(true, model, capacity, 7);
  keepif::workspace<device> ws{keepif::device, model.table(), keepif::for_partition};
  gpu_stream stream;

  void enqueue() {
    const keepif::table& t = model.table();
    const auto selector = keepif::keep_where(labels);
    keepif::set_size(ws, outbox.table(), 0, stream);
    keepif::compact(ws, t, selector, stream);
    keepif::partition(ws, t, selector, nullptr, stream);
    keepif::compact_unordered(ws, t, selector, stream);
    keepif::extract(ws, t, selector, outbox.table(), stream);
    keepif::split(ws, t, labels, {outbox.table()}, stream);
    keepif::append(ws, t, outbox.table(), stream);
  }

  // Compares the live rows of column 0.
  void replay(const gpu_graph& graph, index count) {
    model.set_count(count);
    ints ids = iota(count);
    model.set_column(0, ids);
    ints sent;
    for (int call = 0; call < 5; ++call) {
      const decided sides(keep, static_cast<index>(ids.size()));
      for (const index row : call >= 3 ? sides.dropped : rows{}) sent.push_back(ids[row]);
      const rows order = call == 2 ? sides.unordered() : sides.kept;
      ids = tabulate<int>(sides.new_count(), [&](index j) { return ids[order[j]]; });
    }
    ids.insert(ids.end(), sent.begin(), sent.end());

    graph.launch();
    ints actual(keepif::size(ws, model.table(), stream));
    copy(true, actual.data(), model.column<int>(0), actual.size() * sizeof(int));
    EXPECT_TRUE(actual == ids) << "from " << count << " rows";
  }
};

TEST_F(StreamOnGpu, AGraphReplaysWithAnyCount) {
  pipeline p;
  const gpu_graph graph(p.stream, [&] { p.enqueue(); });
  const rows counts = {69'000, pipeline::capacity, 0, 1, 700'001, 33, pipeline::capacity};
  for (const index count : counts) p.replay(graph, count);
}

TEST_F(StreamOnGpu, NoVerbWaitsOrQueuesAnythingButKernels) {
  pipeline p;
  const gpu_graph graph(p.stream, [&] {
    for (int i = 0; i < 150; ++i) p.enqueue();
  });
  const auto types = graph.node_types();
  EXPECT_GE(types.size(), 1000U);
  EXPECT_EQ(types, std::vector(types.size(), cudaGraphNodeTypeKernel));
}

TEST_F(StreamOnGpu, SizeRefusesToBeCaptured) {
  pipeline p;
  const gpu_graph graph(p.stream, [&] {
    p.enqueue();
    expect_error(keepif::errc::invalid_argument, "use size_async",
                 [&] { keepif::check(p.ws, p.stream); });
  });
  p.replay(graph, 1000);
}

TEST_F(StreamOnGpu, AnOverflowInAGraphIsReportedAndCanBeMended) {
  model_table t(true, {{{4}}, 1000, 1000});
  model_table small(true, {{{4}}, 100, 0}, 2);
  const auto keep = tabulate(1000, [](index i) { return i >= 60; });
  const array<device, std::uint8_t> mask(keep);
  keepif::workspace ws(keepif::device, t.table());
  const gpu_stream stream;
  const gpu_graph graph(stream, [&] {
    keepif::extract(ws, t.table(), keepif::keep_where(mask), small.table(), stream);
  });
  for (int replay = 0; replay < 3; ++replay) graph.launch();

  EXPECT_EQ(
      expect_error(keepif::errc::overflow, "outbox 0", [&] { keepif::check(ws, stream); }).needed(),
      120);
  const decided once(keep, 1000);
  small.expect_appended(t, once.dropped);
  t.expect_rows(once.kept, 940);
  EXPECT_TRUE(t.matches());
  EXPECT_TRUE(small.matches());
  try_verb(verb::extract, ws, t, keepif::keep_where(mask), keep);
}

TEST_F(StreamOnGpu, SizeAsyncWritesToPinnedMemory) {
  const model_table t(true, {{{4}}, 1000, 777});
  keepif::workspace ws(keepif::device, t.table());
  int* pinned = nullptr;
  cuda_ok(cudaMallocHost(&pinned, 2 * sizeof(int)));
  const gpu_stream stream;
  keepif::size_async(ws, t.table(), pinned, stream);
  keepif::set_size(ws, t.table(), 5, stream);
  keepif::size_async(ws, t.table(), pinned + 1, stream);
  cuda_ok(cudaStreamSynchronize(stream.get()));
  EXPECT_EQ(ints(pinned, pinned + 2), (ints{777, 5}));
  cuda_ok(cudaFreeHost(pinned));
}

using LoadOnGpu = OnBackend<device>;

TEST_F(LoadOnGpu, NoRowIsOverwrittenBeforeItIsRead) {
  const index n = 1'000'003;
  const array<device, uint4> ballast(1 << 24);
  cuda_ok(cudaMemset(ballast.data(), 0, ballast.size() * sizeof(uint4)));
  const ints ids = iota(n);
  const ints shifted(ids.begin() + 1, ids.end());
  std::vector<array<device, int>> columns;
  while (columns.size() < 12) columns.emplace_back(ids);
  const auto count = scalar<device>(n);
  const keepif::table t(n, count, std::vector<keepif::column>(columns.begin(), columns.end()));
  keepif::workspace ws(keepif::device, t, keepif::for_partition);
  const gpu_stream stream;
  const gpu_stream other;
  const auto all_but_first = keepif::keep_if(columns[0], keepif::greater(0));

  for (int round = 0; round < 40; ++round) {
    for (const auto& column : columns) column.write(ids);
    count.write({n});
    churn<<<100 << round % 4, 256, 0, other.get()>>>(ballast.data(),
                                                     static_cast<index>(ballast.size()), 4);
    if (round % 5 == 0) {
      keepif::partition(ws, t, all_but_first, nullptr, stream);
    } else {
      keepif::compact(ws, t, all_but_first, stream);
    }
    ASSERT_EQ(keepif::size(ws, t, stream), n - 1);
    for (const auto& column : columns)
      ASSERT_TRUE(column.read(n - 1) == shifted) << "round " << round;
  }
}

TEST_F(LoadOnGpu, FourStreamsAllFinish) {
  const index n = 3'000'017;
  const auto keep = tabulate(n, [](index i) { return i % 1000 != 999; });
  const array<device, std::uint8_t> mask(keep);
  const decided sides(keep, n);
  for (const bool partitions : {false, true}) {
    std::vector<model_table> tables;
    std::vector<keepif::workspace<device>> workspaces;
    const gpu_stream streams[4];
    for (int i = 0; i < 4; ++i) {
      tables.emplace_back(true, table_spec{{{4}, {4}, {8}}, n, n}, i);
      workspaces.emplace_back(keepif::device, tables[i].table(), keepif::for_partition);
    }
    for (int i = 0; i < 4; ++i) {
      if (partitions) {
        keepif::partition(workspaces[i], tables[i].table(), keepif::keep_where(mask), nullptr,
                          streams[i]);
      } else {
        keepif::compact(workspaces[i], tables[i].table(), keepif::keep_where(mask), streams[i]);
      }
    }
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(keepif::size(workspaces[i], tables[i].table(), streams[i]), 2'997'017);
      tables[i].expect_rows(partitions ? sides.partitioned() : sides.kept, sides.new_count());
      EXPECT_TRUE(tables[i].matches());
    }
  }
}

// The second long call runs under the same tag as the first, whose status words no call between
// them has overwritten.
TEST_F(LoadOnGpu, ATableShrinksAndRegrowsAcrossTheTagsWrap) {
  const index n = 6'000'000;
  model_table model(true, {{{4}, {4}}, n, n});
  keepif::workspace ws(keepif::device, model.table());
  const auto half = tabulate(n, [](index i) { return i % 2; });
  const auto most = tabulate(n, [](index i) { return i % 1000 != 0; });
  const array<device, std::uint8_t> mask(half);
  try_verb(verb::compact, ws, model, keepif::keep_where(mask), half);

  model.set_count(0);
  const gpu_stream stream;
  constexpr int calls = keepif::detail::gpu::last_tag - 1;
  constexpr int per_graph = 302;
  static_assert(calls % per_graph == 0);
  const gpu_graph idle(stream, [&] {
    for (int i = 0; i < per_graph; ++i)
      keepif::compact(ws, model.table(), keepif::keep_where(mask), stream);
  });
  for (int i = 0; i < calls / per_graph; ++i) idle.launch();

  model.set_count(n);
  mask.write(most);
  try_verb(verb::compact, ws, model, keepif::keep_where(mask), most);
}

}  // namespace
}  // namespace testing_keepif
