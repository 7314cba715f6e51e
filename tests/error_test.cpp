// Bad calls. Each must name its cause, change nothing, and leave the workspace working.
#include "support/trial.hpp"

namespace testing_keepif {
namespace {

using keepif::errc;

template <class Space>
struct fixture {
  static constexpr index n = 5000;
  std::vector<std::uint8_t> keep = tabulate(n, [](index i) { return i % 2; });
  array<Space, std::uint8_t> mask{keep};
  array<Space, int> spare{std::vector<int>(n, 0)};
  model_table model{on_device<Space>, {{{4}, {12}}, n, n - 1}};
  const keepif::table& t = model.table();
  keepif::workspace<Space> ws{Space{}, t};
  decltype(keepif::keep_where(mask)) by_mask = keepif::keep_where(mask);

  fixture() = default;
  fixture(const fixture&) = delete;
  fixture& operator=(const fixture&) = delete;
  ~fixture() = default;

  keepif::error refuses(errc code, const char* phrase, const std::function<void()>& call) {
    keepif::error thrown = expect_error(code, phrase, call);
    EXPECT_TRUE(model.matches());
    return thrown;
  }

  template <class Selector>
  void refuses_to_compact(errc code, const char* phrase, const Selector& selector,
                          const keepif::options& options = {}) {
    refuses(code, phrase, [&] { keepif::compact(ws, t, selector, options); });
  }

  void expect_working() {
    model.set_count(n);
    try_verb(verb::compact, ws, model, by_mask, keep);
  }
};

SUITE_ON_BOTH_BACKENDS(Error);

TYPED_TEST(Error, BadKeys) {
  fixture<TypeParam> f;
  const auto positive = keepif::greater(0);
  f.refuses_to_compact(errc::invalid_argument, "wrap it in keepif::external",
                       keepif::keep_if(f.spare, positive));
  f.refuses_to_compact(errc::invalid_argument, "lies in column 1, which has 12-byte rows",
                       keepif::keep_if(f.model.template column<int>(1), positive));
  f.refuses_to_compact(errc::invalid_argument, "the mask is a null pointer",
                       keepif::keep_where(static_cast<bool*>(nullptr)));
  f.refuses_to_compact(errc::invalid_argument, "the mask holds 10 elements",
                       keepif::keep_where(array<TypeParam, int>(10)));
  f.refuses_to_compact(errc::invalid_argument, "not aligned",
                       keepif::keep_where(reinterpret_cast<int*>(f.mask.data() + 1)));
  f.refuses(errc::overlap, "the label array overlaps a column",
            [&] { keepif::split(f.ws, f.t, f.model.template column<int>(1), {}); });
  f.expect_working();
}

TYPED_TEST(Error, BadOptions) {
  fixture<TypeParam> f;
  using keepif::options;
  int* column = f.model.template column<int>(0);
  f.refuses_to_compact(errc::bad_first_row, "the first row is -1", f.by_mask,
                       options().first_row(-1));
  f.refuses_to_compact(errc::overlap, "overlaps column 0", f.by_mask, options().old_to_new(column));
  f.refuses_to_compact(errc::overlap, "overlaps column 0", f.by_mask,
                       options().new_count(column + 7));
  f.refuses_to_compact(errc::overlap, "overlaps the old_to_new array", f.by_mask,
                       options().old_to_new(f.spare).new_to_old(f.spare));
  f.refuses_to_compact(errc::invalid_argument, "holds 10 elements", f.by_mask,
                       options().new_to_old(array<TypeParam, int>(10)));
  f.refuses_to_compact(errc::invalid_argument, "null pointer", f.by_mask,
                       options().old_to_new(static_cast<int*>(nullptr)));
  f.refuses(errc::bad_count, "set_size was given 5001",
            [&] { keepif::set_size(f.ws, f.t, f.n + 1); });
  f.expect_working();
}

TYPED_TEST(Error, ACountIsNotUsedTwice) {
  const array<TypeParam, int> x{1, 2, 3};
  const array<TypeParam, int> y{0, 0, 0};
  const auto count = scalar<TypeParam>(3);
  const keepif::table t(3, count, {x});
  keepif::workspace ws(TypeParam{}, t, keepif::for_partition);
  const auto none = keepif::keep_where(y);
  expect_error(errc::overlap, "the dropped count overlaps the count",
               [&] { keepif::partition(ws, t, none, count); });
  expect_error(errc::overlap, "cannot be the table's own",
               [&] { keepif::select_indices(ws, t, none, y, count); });
  expect_error(errc::overlap, "each table needs its own",
               [&] { keepif::extract(ws, t, none, keepif::table(3, count, {y})); });
  EXPECT_EQ(live(ws, t), 3);
}

TYPED_TEST(Error, TablesThatDoNotMatch) {
  fixture<TypeParam> f;
  const auto other = [](std::vector<column_spec> columns) {
    return model_table(on_device<TypeParam>, {std::move(columns), 5000, 0});
  };
  f.refuses(errc::table_mismatch, "outbox 0 has 1 columns but the table has 2",
            [&] { keepif::extract(f.ws, f.t, f.by_mask, other({{4}}).table()); });
  f.refuses(errc::table_mismatch, "column 0 has 12-byte rows in the source table but 4-byte rows",
            [&] { keepif::append(f.ws, f.t, other({{12}, {4}}).table()); });
  const model_table good = other({{4}, {12}});
  f.refuses(errc::table_mismatch, "column 1 has 3 planes of 4-byte rows in outbox 1", [&] {
    keepif::split(f.ws, f.t, f.spare, {good.table(), other({{4}, {4, 0, 3}}).table()});
  });
  f.refuses(errc::overlap, "is also part of outbox 0",
            [&] { keepif::split(f.ws, f.t, f.spare, {good.table(), good.table()}); });
  f.refuses(errc::overlap, "is also part of the table", [&] { keepif::append(f.ws, f.t, f.t); });
  const keepif::table aliased(
      10, f.spare,
      {f.model.template column<int>(0) + 5, keepif::column::bytes(good.column<char>(1), 12)});
  f.refuses(errc::overlap, "column 0 of outbox 0 overlaps the table",
            [&] { keepif::extract(f.ws, f.t, f.by_mask, aliased); });
  f.refuses(errc::invalid_argument, "the limit is 64", [&] {
    keepif::split(f.ws, f.t, f.spare, std::vector<keepif::table>(65, good.table()));
  });
  f.expect_working();
}

TYPED_TEST(Error, AWorkspaceThatIsTooSmall) {
  fixture<TypeParam> f;
  f.refuses(errc::workspace_too_small, "keepif::for_partition",
            [&] { keepif::partition(f.ws, f.t, f.by_mask, nullptr); });

  const model_table shorter(on_device<TypeParam>, {{{12}}, 100, 0});
  keepif::workspace short_ws(TypeParam{}, shorter.table());
  const keepif::error thrown = f.refuses(errc::workspace_too_small, "capacity is 5000",
                                         [&] { keepif::compact(short_ws, f.t, f.by_mask); });
  EXPECT_EQ(thrown.needed(), 5000);
  EXPECT_EQ(thrown.capacity(), 100);

  const model_table narrower(on_device<TypeParam>, {{{8}}, f.n, 0});
  keepif::workspace narrow_ws(TypeParam{}, narrower.table());
  f.refuses(errc::workspace_too_small, "widest row",
            [&] { keepif::compact(narrow_ws, f.t, f.by_mask); });

  const std::size_t bytes = keepif::required_bytes(TypeParam{}, f.t);
  f.refuses(errc::workspace_too_small, "keepif::required_bytes",
            [&] { keepif::workspace(TypeParam{}, f.t, f.spare.data(), bytes - 1); });
  f.refuses(errc::invalid_argument, "null pointer",
            [&] { keepif::workspace(TypeParam{}, f.t, nullptr, bytes); });
  f.refuses(errc::overlap, "the scratch overlaps",
            [&] { keepif::workspace(TypeParam{}, f.t, f.model.template column<char>(1), bytes); });
  f.expect_working();
}

TYPED_TEST(Error, AWorkspaceThatWasMovedFrom) {
  fixture<TypeParam> f;
  auto moved = std::move(f.ws);
  f.refuses_to_compact(errc::invalid_argument, "moved from", f.by_mask);
  f.ws = std::move(moved);
  f.expect_working();
}

TYPED_TEST(Error, OutOfMemory) {
  fixture<TypeParam> f;
  const auto count = scalar<TypeParam>(0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): never dereferenced, and clear of the count
  void* nowhere = reinterpret_cast<void*>(std::uintptr_t{1} << 58);
  const keepif::table huge(keepif::max_capacity, count, {keepif::column::bytes(nowhere, 1 << 16)});
  f.refuses(errc::out_of_memory, "a workspace of",
            [&] { keepif::workspace(TypeParam{}, huge, keepif::for_partition); });
  f.expect_working();
}

TYPED_TEST(Error, ACountOrFirstRowOutOfRange) {
  fixture<TypeParam> f;
  f.ws = keepif::workspace(TypeParam{}, f.t, keepif::for_partition);
  model_table outbox = outbox_for(on_device<TypeParam>, f.model, f.n);
  const auto output = scalar<TypeParam>(0);
  keepif::options options;
  const std::function<void()> calls[] = {
      [&] { keepif::compact(f.ws, f.t, f.by_mask, options); },
      [&] { keepif::compact_unordered(f.ws, f.t, f.by_mask, options); },
      [&] { keepif::partition(f.ws, f.t, f.by_mask, output, options); },
      [&] { keepif::extract(f.ws, f.t, f.by_mask, outbox.table(), options); },
      [&] { keepif::split(f.ws, f.t, f.spare, {outbox.table()}, options); },
      [&] { keepif::select_indices(f.ws, f.t, f.by_mask, f.spare, output, options); }};
  const auto expect_all_refuse = [&](errc code, const char* phrase, index needed) {
    for (const auto& call : calls) {
      const keepif::error thrown = f.refuses(code, phrase, [&] {
        call();
        finish(f.ws);
      });
      EXPECT_EQ(thrown.needed(), needed);
      EXPECT_TRUE(outbox.matches());
      EXPECT_EQ(output.front(), 0);
    }
  };
  for (const index count :
       {index{-1}, f.n + 1, index{1} << 40, std::numeric_limits<index>::min()}) {
    f.model.set_count(count);
    expect_all_refuse(errc::bad_count, "the count of the table is", count);
    f.refuses(errc::bad_count, "the count of the table is", [&] { live(f.ws, f.t); });
  }
  f.model.set_count(10);
  for (const index row : {-1, 11}) {
    const auto first = scalar<TypeParam>(row);
    options.first_row(first);
    expect_all_refuse(errc::bad_first_row, "not between 0 and the count, 10", row);
  }
  f.expect_working();
}

TYPED_TEST(Error, HeadersOfAnotherVersion) {
  fixture<TypeParam> f;
  const keepif::options none;
  keepif::detail::call stale = keepif::detail::make_call(f.ws, f.t.view(), {}, none);
  ++stale.layout;
  f.refuses(errc::invalid_argument, "rebuild it",
            [&] { keepif::detail::compact(stale, keepif::detail::erase<TypeParam>(f.by_mask)); });
}

#if KEEPIF_WITH_CUDA
using ErrorOnGpu = OnBackend<device>;

TEST_F(ErrorOnGpu, TheWrongMemorySpace) {
  fixture<host> cpu;
  fixture<device> gpu;
  const errc wrong = errc::wrong_memory_space;
  gpu.refuses(wrong, "column 1 is in GPU memory",
              [&] { keepif::compact(cpu.ws, gpu.t, cpu.by_mask); });
  cpu.refuses_to_compact(wrong, "the mask is in GPU memory", gpu.by_mask);
  if (gpu_can_use_ordinary_memory()) return;
  cpu.refuses(wrong, "column 1 is in ordinary host memory",
              [&] { keepif::compact(gpu.ws, cpu.t, gpu.by_mask); });
  gpu.refuses_to_compact(wrong, "the mask is in ordinary host memory", cpu.by_mask);
  gpu.refuses_to_compact(wrong, "the old_to_new array is in", gpu.by_mask,
                         keepif::options().old_to_new(cpu.spare));
  gpu.refuses(wrong, "column 1 of outbox 0 is in",
              [&] { keepif::extract(gpu.ws, gpu.t, gpu.by_mask, cpu.t); });
  index count = 0;
  gpu.refuses(wrong, "the count is in ordinary host memory", [&] {
    keepif::compact(gpu.ws, keepif::table(fixture<device>::n, &count, {gpu.spare}), gpu.by_mask);
  });
  gpu.refuses(wrong, "the destination of size_async",
              [&] { keepif::size_async(gpu.ws, gpu.t, &count); });
  std::vector<char> scratch(keepif::required_bytes(keepif::device, gpu.t));
  gpu.refuses(wrong, "the scratch is in",
              [&] { keepif::workspace(keepif::device, gpu.t, scratch.data(), scratch.size()); });
  cpu.expect_working();
  gpu.expect_working();
}

TEST_F(ErrorOnGpu, TheWrongDevice) {
  int gpus = 0;
  cuda_ok(cudaGetDeviceCount(&gpus));
  if (gpus < 2) GTEST_SKIP() << "needs two GPUs";
  fixture<device> first;
  cuda_ok(cudaSetDevice(1));
  first.refuses_to_compact(errc::wrong_device, "call cudaSetDevice", first.by_mask);
  const array<device, int> elsewhere(first.t.capacity());
  cuda_ok(cudaSetDevice(0));
  first.refuses_to_compact(errc::wrong_device, "the mask is on GPU 1",
                           keepif::keep_where(elsewhere));
  first.expect_working();
}

TEST_F(ErrorOnGpu, LatchesUntilItIsCollected) {
  fixture<device> f;
  const auto flag = [&] {
    int value = -1;
    copy(true, &value, f.ws.failed_flag(), sizeof value);
    return value;
  };
  model_table other = outbox_for(true, f.model, f.t.capacity());
  EXPECT_EQ(flag(), 0);
  f.model.set_count(-5);
  keepif::compact(f.ws, f.t, f.by_mask);
  f.model.set_count(100);
  EXPECT_NE(flag(), 0);

  keepif::compact(f.ws, f.t, f.by_mask);
  keepif::compact_unordered(f.ws, f.t, f.by_mask);
  keepif::extract(f.ws, f.t, f.by_mask, other.table());
  keepif::split(f.ws, f.t, f.spare, {other.table()});
  keepif::append(f.ws, f.t, other.table());
  keepif::set_size(f.ws, f.t, 0);
  f.refuses(errc::bad_count, "is -5", [&] { live(f.ws, f.t); });
  EXPECT_TRUE(other.matches());
  EXPECT_EQ(flag(), 0);
  f.expect_working();
}
#endif

TEST(ErrorWithoutGpu, ADeviceWorkspaceSaysSo) {
  if (has_gpu()) GTEST_SKIP() << "there is a GPU";
  fixture<host> f;
  f.refuses(errc::no_device, "keepif::host", [&] { keepif::workspace(keepif::device, f.t); });
}

}  // namespace
}  // namespace testing_keepif
