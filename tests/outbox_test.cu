// Tables that receive rows: what happens when they are too small, and appenders.
#include <algorithm>

#include "support/trial.hpp"

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Outbox);

using keepif::errc;

// 70 columns take two launches on the GPU, and both must hold back.
table_spec spec_with(int columns, index capacity, index count) {
  return {std::vector<column_spec>(columns, {4}), capacity, count};
}

TYPED_TEST(Outbox, ThatIsTooSmallChangesNothing) {
  constexpr bool gpu = on_device<TypeParam>;
  const index n = 30'000;
  const auto keep = tabulate(n, [](index i) { return i % 10 != 0; });
  const array<TypeParam, std::uint8_t> mask(keep);
  const auto label_values =
      tabulate<int>(n, [&](index i) { return keep[i] != 0 ? keepif::stay : 1; });
  const array<TypeParam, int> labels(label_values);
  const array<TypeParam, int> map(std::vector<int>(n, 5));
  const auto with_map = keepif::options().old_to_new(map);

  for (const int columns : {2, 70}) {
    model_table t(gpu, spec_with(columns, n, n));
    model_table roomy(gpu, spec_with(columns, n, 0), 2);
    model_table small(gpu, spec_with(columns, 3009, 10), 3);
    keepif::workspace ws(TypeParam{}, t.table());
    const auto expect_refused = [&](const char* phrase, index needed,
                                    const std::function<void()>& call) {
      const keepif::error thrown = expect_error(errc::overflow, phrase, [&] {
        call();
        finish(ws);
      });
      EXPECT_EQ(thrown.needed(), needed);
      EXPECT_EQ(thrown.capacity(), 3009);
      EXPECT_TRUE(t.matches());
      EXPECT_TRUE(roomy.matches());
      EXPECT_TRUE(small.matches());
      EXPECT_EQ(map.read(), std::vector<int>(n, 5));
    };
    expect_refused("outbox 0 needs 3010 rows", 3010, [&] {
      keepif::extract(ws, t.table(), keepif::keep_where(mask), small.table(), with_map);
    });
    expect_refused("outbox 1 needs 3010 rows", 3010, [&] {
      keepif::split(ws, t.table(), labels, {roomy.table(), small.table()}, with_map);
    });
    expect_refused("the table needs 30010 rows", 30'010,
                   [&] { keepif::append(ws, small.table(), t.table()); });

    try_verb(verb::extract, ws, t, keepif::keep_where(mask), keep);
  }
}

TYPED_TEST(Outbox, ABadLabelChangesNothing) {
  const index n = 300'000;
  model_table t(on_device<TypeParam>, spec_with(4, n, n));
  model_table outbox(on_device<TypeParam>, spec_with(4, n, 0), 2);
  keepif::workspace ws(TypeParam{}, t.table());
  for (const index bad : {index{1}, index{-3}, index{1} << 32}) {
    rows values(n, 0);
    values[123'456] = bad;
    values[123'457] = values[n - 1] = 77;
    const keepif::error thrown = expect_error(errc::bad_label, "row 123456 has label", [&] {
      keepif::split(ws, t.table(), array<TypeParam, index>(values), {outbox.table()});
      finish(ws);
    });
    EXPECT_EQ(thrown.needed(), bad);
    EXPECT_TRUE(t.matches());
    EXPECT_TRUE(outbox.matches());
  }
}

TYPED_TEST(Outbox, WithABadCountChangesNothing) {
  model_table t(on_device<TypeParam>, spec_with(2, 100, 50));
  model_table other(on_device<TypeParam>, spec_with(2, 100, 0), 2);
  const array<TypeParam, int> zeros(std::vector<int>(100));
  keepif::workspace ws(TypeParam{}, t.table());
  const std::pair<const char*, std::function<void()>> calls[] = {
      {"count of outbox 0",
       [&] { keepif::extract(ws, t.table(), keepif::keep_where(zeros), other.table()); }},
      {"count of outbox 0", [&] { keepif::split(ws, t.table(), zeros, {other.table()}); }},
      {"count of the source table", [&] { keepif::append(ws, t.table(), other.table()); }},
      {"count of the table", [&] { keepif::append(ws, other.table(), t.table()); }}};
  for (const index count : {-1, 101}) {
    other.set_count(count);
    for (const auto& call : calls) {
      expect_error(errc::bad_count, call.first, [&] {
        call.second();
        finish(ws);
      });
      EXPECT_TRUE(t.matches());
      EXPECT_TRUE(other.matches());
    }
  }
}

ON_BOTH void emit(const keepif::appender& out, int* id, int value) {
  const index row = out.claim();
  if (row >= 0) id[row] = value;
}

void emit_all(host /*space*/, keepif::appender out, int* id, int count) {
#pragma omp parallel for num_threads(4)
  for (int i = 0; i < count; ++i) emit(out, id, i);
}

#if KEEPIF_WITH_CUDA
__global__ void emit_kernel(keepif::appender out, int* id, int count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) emit(out, id, i);
}

void emit_all(device /*space*/, keepif::appender out, int* id, int count) {
  emit_kernel<<<count / 256 + 1, 256>>>(out, id, count);
  cuda_ok(cudaGetLastError());
}
#endif

template <class Space, class Count>
void check_appender() {
  const int capacity = 100'000;
  const array<Space, int> id(std::vector<int>(capacity + 1, -1));
  const auto count = scalar<Space, Count>(10);
  const keepif::table t(capacity, count, {id.data()});
  keepif::workspace ws(Space{}, t);

  emit_all(Space{}, keepif::appender(ws, t), id.data(), capacity - 10);
  EXPECT_EQ(live(ws, t), capacity);
  std::vector<int> added = id.read(capacity - 10, 10);
  std::ranges::sort(added);
  EXPECT_TRUE(added == iota(capacity - 10));

  keepif::set_size(ws, t, 10);
  emit_all(Space{}, keepif::appender(ws, t), id.data(), 3 * capacity);
  EXPECT_EQ(count.front(), Count{capacity});
  const keepif::error thrown =
      expect_error(errc::overflow, "refused 200010 rows", [&] { finish(ws); });
  EXPECT_EQ(thrown.needed(), 3 * capacity + 10);
  EXPECT_EQ(thrown.capacity(), capacity);
  EXPECT_EQ(live(ws, t), capacity);
  added = id.read();
  EXPECT_EQ(std::count(added.begin(), added.end(), -1), 11);
  std::ranges::sort(added);
  EXPECT_EQ(std::adjacent_find(added.begin() + 11, added.end()), added.end());
}

TYPED_TEST(Outbox, AnAppenderCountsTheRowsThatDoNotFit) {
  check_appender<TypeParam, int>();
  check_appender<TypeParam, std::uint64_t>();
}

TYPED_TEST(Outbox, TwoAppendersThatOverflowKeepTheirFiguresApart) {
  const array<TypeParam, int> few(10);
  const array<TypeParam, int> many(1000);
  const array<TypeParam, int> counts{0, 0};
  const keepif::table small(10, counts.data(), {few});
  const keepif::table large(1000, counts.data() + 1, {many});
  keepif::workspace ws(TypeParam{}, large);
  const keepif::appender to_large(ws, large);
  emit_all(TypeParam{}, keepif::appender(ws, small), few.data(), 11);
  emit_all(TypeParam{}, to_large, many.data(), 1500);
  const keepif::error thrown =
      expect_error(errc::overflow, "other tables refused 500 more", [&] { finish(ws); });
  EXPECT_EQ(thrown.needed(), 11);
  EXPECT_EQ(thrown.capacity(), 10);
  EXPECT_EQ(live(ws, large), 1000);
}

}  // namespace
}  // namespace testing_keepif
