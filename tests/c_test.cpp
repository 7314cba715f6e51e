// The C interface. The verbs behind it have their own tests; these check that each argument
// arrives, and that each error becomes a status.
#include <keepif/keepif.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "support/backends.hpp"

extern "C" {
#include "c_thresholds.h"
}

namespace testing_keepif {
namespace {

using ints = std::vector<int>;

#define EXPECT_OK(call) EXPECT_EQ(call, KEEPIF_OK) << keepif_last_error()

void expect_status(keepif_status found, keepif_status wanted, const char* phrase) {
  EXPECT_EQ(found, wanted) << keepif_last_error();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, keepif_last_error());
}

// One column of ints, with a workspace.
template <class Space>
struct c_table {
  static constexpr int space = on_device<Space> ? KEEPIF_DEVICE : KEEPIF_HOST;
  array<Space, int> values;
  array<Space, int> count;
  keepif_table* t = nullptr;
  keepif_workspace* ws = nullptr;

  c_table(const ints& rows, int live) : values(rows), count(scalar<Space, int>(live)) {
    const keepif_column column{values.data(), sizeof(int), 0, 0};
    EXPECT_OK(keepif_table_create(&t, static_cast<index>(rows.size()), count.data(), KEEPIF_INT32,
                                  &column, 1));
    EXPECT_OK(keepif_workspace_create(&ws, space | KEEPIF_FOR_PARTITION, t));
  }
  explicit c_table(const ints& rows) : c_table(rows, static_cast<int>(rows.size())) {}
  c_table(const c_table&) = delete;
  c_table& operator=(const c_table&) = delete;
  ~c_table() {
    keepif_workspace_destroy(ws);
    keepif_table_destroy(t);
  }

  [[nodiscard]] keepif_selector above(int threshold) const {
    return keepif_keep_if(values.data(), KEEPIF_INT32, KEEPIF_GREATER, &threshold, nullptr);
  }

  // The status of a call, or else of what the device found in it.
  [[nodiscard]] keepif_status then_check(keepif_status status) const {
    return status != KEEPIF_OK ? status : keepif_check(ws, nullptr);
  }

  [[nodiscard]] ints live() const {
    index rows = 0;
    EXPECT_OK(keepif_size(ws, t, &rows, nullptr));
    return values.read(rows);
  }
};

const ints six = {5, 2, 9, 4, 7, 6};

SUITE_ON_BOTH_BACKENDS(C);

TYPED_TEST(C, EveryRelation) {
  const std::pair<keepif_relation, ints> cases[] = {
      {KEEPIF_GREATER, {9, 7, 6}}, {KEEPIF_GREATER_EQUAL, {5, 9, 7, 6}},
      {KEEPIF_LESS, {2, 4}},       {KEEPIF_LESS_EQUAL, {5, 2, 4}},
      {KEEPIF_EQUAL, {5}},         {KEEPIF_NOT_EQUAL, {2, 9, 4, 7, 6}},
      {KEEPIF_BETWEEN, {5, 6}},    {KEEPIF_IS_FINITE, six}};
  const int low = 5;
  const int high = 7;
  for (const auto& [relation, kept] : cases) {
    const c_table<TypeParam> c(six);
    const auto* key = c.values.data();
    EXPECT_OK(keepif_compact(c.ws, c.t, keepif_keep_if(key, KEEPIF_INT32, relation, &low, &high),
                             nullptr, nullptr));
    EXPECT_EQ(c.live(), kept) << relation;
    EXPECT_OK(keepif_compact(c.ws, c.t, keepif_drop_if(key, KEEPIF_INT32, relation, &low, &high),
                             nullptr, nullptr));
    EXPECT_EQ(c.live(), ints{}) << relation;
  }
}

template <class Space, class T>
void try_key_type(keepif_type type) {
  const c_table<Space> c({0, 1, 2});
  const array<Space, T> key{static_cast<T>(-1), T{1}, T{3}};
  const T two = 2;
  const auto selector = keepif_keep_if(key.data(), type, KEEPIF_LESS, &two, nullptr);
  EXPECT_OK(keepif_compact(c.ws, c.t, keepif_external(selector), nullptr, nullptr));
  EXPECT_EQ(c.live(), (std::is_signed_v<T> ? ints{0, 1} : ints{1})) << type;
}

TYPED_TEST(C, EveryKeyType) {
  try_key_type<TypeParam, std::int8_t>(KEEPIF_INT8);
  try_key_type<TypeParam, std::int16_t>(KEEPIF_INT16);
  try_key_type<TypeParam, std::int32_t>(KEEPIF_INT32);
  try_key_type<TypeParam, std::int64_t>(KEEPIF_INT64);
  try_key_type<TypeParam, std::uint8_t>(KEEPIF_UINT8);
  try_key_type<TypeParam, std::uint16_t>(KEEPIF_UINT16);
  try_key_type<TypeParam, std::uint32_t>(KEEPIF_UINT32);
  try_key_type<TypeParam, std::uint64_t>(KEEPIF_UINT64);
  try_key_type<TypeParam, float>(KEEPIF_FLOAT32);
  try_key_type<TypeParam, double>(KEEPIF_FLOAT64);
}

TYPED_TEST(C, EveryVerb) {
  const c_table<TypeParam> c(six);
  const c_table<TypeParam> outbox(ints(6), 0);
  const array<TypeParam, std::uint8_t> even{0, 2, 0, 255, 0, 1};
  const array<TypeParam, index> indices(6);
  const auto output = scalar<TypeParam>(-1);

  EXPECT_OK(keepif_select_indices(c.ws, c.t, keepif_drop_where(even.data(), KEEPIF_UINT8),
                                  indices.data(), KEEPIF_INT64, output.data(), KEEPIF_INT64,
                                  nullptr, nullptr));
  EXPECT_EQ(indices.read(output.front()), (std::vector<index>{0, 2, 4}));
  EXPECT_OK(keepif_partition(c.ws, c.t, keepif_keep_where(even.data(), KEEPIF_UINT8), output.data(),
                             KEEPIF_INT64, nullptr, nullptr));
  EXPECT_EQ(c.values.read(), (ints{2, 4, 6, 5, 9, 7}));
  EXPECT_EQ(output.front(), 3);
  EXPECT_OK(keepif_set_size(c.ws, c.t, 6, nullptr));
  EXPECT_OK(keepif_compact_unordered(c.ws, c.t, c.above(2), nullptr, nullptr));
  EXPECT_EQ(c.live(), (ints{7, 4, 6, 5, 9}));
  EXPECT_OK(keepif_extract(c.ws, c.t, c.above(4), outbox.t, nullptr, nullptr));
  const array<TypeParam, std::int16_t> labels{KEEPIF_STAY, 0, KEEPIF_DISCARD, KEEPIF_STAY, 0, 0};
  EXPECT_OK(keepif_split(c.ws, c.t, labels.data(), KEEPIF_INT16, &outbox.t, 1, nullptr, nullptr));
  EXPECT_OK(keepif_append(c.ws, c.t, outbox.t, nullptr));
  EXPECT_EQ(c.live(), (ints{7, 9, 4, 6}));
  EXPECT_OK(keepif_size_async(c.ws, c.t, output.data(), KEEPIF_INT64, nullptr));
  EXPECT_EQ(output.front(), 4);
}

TYPED_TEST(C, OptionsPlanesAndBorrowedScratch) {
  const array<TypeParam, int> planes{1, 2, 3, -1, 4, 5, 6, -1};
  const auto count = scalar<TypeParam>(3);
  const keepif_column column{planes.data(), sizeof(int), 2, 4};
  keepif_table* t = nullptr;
  EXPECT_OK(keepif_table_create(&t, 3, count.data(), KEEPIF_INT64, &column, 1));
  std::size_t bytes = 0;
  EXPECT_OK(keepif_required_bytes(&bytes, c_table<TypeParam>::space, t));
  const array<TypeParam, char> scratch(bytes);
  keepif_workspace* ws = nullptr;
  expect_status(keepif_workspace_borrow(&ws, c_table<TypeParam>::space, t, scratch.data(), 10),
                KEEPIF_WORKSPACE_TOO_SMALL, "the scratch holds 10 bytes");
  EXPECT_OK(keepif_workspace_borrow(&ws, c_table<TypeParam>::space, t, scratch.data(), bytes));

  const array<TypeParam, int> mask{0, 0, 1};
  const array<TypeParam, int> to_new(3);
  const array<TypeParam, index> to_old(3);
  const auto kept = scalar<TypeParam, unsigned>(0);
  const keepif_options options{1,
                               {},
                               {to_new.data(), KEEPIF_INT32},
                               {to_old.data(), KEEPIF_INT64},
                               {kept.data(), KEEPIF_UINT32}};
  EXPECT_OK(keepif_compact(ws, t, keepif_keep_where(mask.data(), KEEPIF_INT32), &options, nullptr));
  EXPECT_EQ(planes.read(2), (ints{1, 3}));
  EXPECT_EQ(planes.read(3, 3), (ints{-1, 4, 6}));
  EXPECT_EQ(to_new.read(), (ints{0, -1, 1}));
  EXPECT_EQ(to_old.read(kept.front()), (std::vector<index>{0, 2}));
  EXPECT_EQ(count.front(), 3);
  keepif_workspace_destroy(ws);
  keepif_table_destroy(t);
}

TYPED_TEST(C, BadTablesAreRefused) {
  const c_table<TypeParam> c(six);
  const keepif_column column{c.values.data(), sizeof(int), 0, 0};
  const auto create = [&](index capacity, keepif_type type, std::vector<keepif_column> columns) {
    keepif_table* t = c.t;
    const keepif_status status =
        keepif_table_create(&t, capacity, c.count.data(), type, columns.data(), columns.size());
    EXPECT_EQ(t, nullptr);
    return status;
  };
  expect_status(create(6, KEEPIF_INT32, {column, column}), KEEPIF_OVERLAP, "the same array");
  expect_status(create(6, KEEPIF_INT32, {{nullptr, 4, 0, 0}}), KEEPIF_INVALID_ARGUMENT, "null");
  expect_status(create(6, KEEPIF_FLOAT32, {column}), KEEPIF_INVALID_ARGUMENT, "integer type");
  expect_status(create(index{1} << 40, KEEPIF_INT32, {column}), KEEPIF_INVALID_ARGUMENT,
                "capacity");
  expect_status(create(6, KEEPIF_INT32, {{column.data, 4, 2, INT64_MAX}}), KEEPIF_INVALID_ARGUMENT,
                "larger than the address space");
  keepif_workspace* ws = nullptr;
  expect_status(keepif_workspace_create(&ws, 0, c.t), KEEPIF_INVALID_ARGUMENT, "KEEPIF_HOST or");
}

TYPED_TEST(C, AnErrorChangesNothingAndTheWorkspaceGoesOn) {
  const c_table<TypeParam> c(six);
  const c_table<TypeParam> small(ints(2), 0);
  const auto refuses = [&](keepif_status status, keepif_status wanted, const char* phrase) {
    expect_status(c.then_check(status), wanted, phrase);
    EXPECT_EQ(c.live(), six);
  };
  const auto compact = [&](keepif_selector selector, const keepif_options& options = {}) {
    return keepif_compact(c.ws, c.t, selector, &options, nullptr);
  };
  const int* key = c.values.data();
  refuses(keepif_compact(nullptr, c.t, c.above(4), nullptr, nullptr), KEEPIF_INVALID_ARGUMENT,
          "the workspace is a null pointer");
  refuses(compact({}), KEEPIF_INVALID_ARGUMENT, "is no keepif_type");
  refuses(compact(keepif_keep_if(key, KEEPIF_INT32, KEEPIF_LESS, nullptr, nullptr)),
          KEEPIF_INVALID_ARGUMENT, "a threshold is a null pointer");
  refuses(compact(keepif_keep_where(key, KEEPIF_FLOAT32)), KEEPIF_INVALID_ARGUMENT, "integers");
  refuses(compact(c.above(4), {7, {}, {}, {}, {}}), KEEPIF_BAD_FIRST_ROW, "the first row is 7");
  refuses(keepif_compact(small.ws, c.t, c.above(4), nullptr, nullptr), KEEPIF_WORKSPACE_TOO_SMALL,
          "capacity is 6");
  refuses(keepif_append(c.ws, c.t, c.t, nullptr), KEEPIF_OVERLAP, "each table needs its own");
  refuses(keepif_split(c.ws, c.t, key, KEEPIF_INT32, &small.t, 1, nullptr, nullptr),
          KEEPIF_BAD_LABEL, "has label");
  refuses(keepif_extract(c.ws, c.t, c.above(6), small.t, nullptr, nullptr), KEEPIF_OVERFLOW,
          "outbox 0 needs 4 rows");
  std::thread([] { keepif_check(nullptr, nullptr); }).join();  // its error is its own
  EXPECT_EQ(keepif_last_needed(), 4);
  EXPECT_EQ(keepif_last_capacity(), 2);

  keepif_table* no_columns = nullptr;
  EXPECT_OK(keepif_table_create(&no_columns, 2, small.count.data(), KEEPIF_INT32, nullptr, 0));
  refuses(keepif_append(c.ws, c.t, no_columns, nullptr), KEEPIF_TABLE_MISMATCH, "has 0 columns");
  keepif_table_destroy(no_columns);
  if (on_device<TypeParam> && !gpu_can_use_ordinary_memory()) {
    refuses(compact(keepif_keep_where(six.data(), KEEPIF_INT32)), KEEPIF_WRONG_MEMORY_SPACE,
            "the mask is in ordinary host memory");
  }
  c.count.write({-1});
  expect_status(c.then_check(compact(c.above(4))), KEEPIF_BAD_COUNT,
                "the count of the table is -1");
  c.count.write({6});
  EXPECT_OK(compact(c.above(4)));
  EXPECT_EQ(c.live(), (ints{5, 9, 7, 6}));
}

TYPED_TEST(C, ThresholdsOfAnotherTypeAreComparedExactly) {
  const auto kept = []<class T>(keepif_relation relation, T a, keepif_type a_type) {
    const c_table<TypeParam> c(six);
    const keepif_selector selector =
        keepif_compare(c.values.data(), KEEPIF_INT32, relation, &a, a_type, nullptr, {}, 1);
    EXPECT_OK(keepif_compact(c.ws, c.t, selector, nullptr, nullptr));
    return c.live();
  };
  EXPECT_EQ(kept(KEEPIF_GREATER_EQUAL, 5.5, KEEPIF_FLOAT64), (ints{9, 7, 6}));
  EXPECT_EQ(kept(KEEPIF_EQUAL, 4.0F, KEEPIF_FLOAT32), ints{4});
  EXPECT_EQ(kept(KEEPIF_EQUAL, 4.5F, KEEPIF_FLOAT32), ints{});
  EXPECT_EQ(kept(KEEPIF_LESS, index{1} << 32, KEEPIF_INT64), six);
  EXPECT_EQ(kept(KEEPIF_GREATER, ~std::uint64_t{0}, KEEPIF_UINT64), ints{});
  EXPECT_EQ(kept(KEEPIF_NOT_EQUAL, std::nan(""), KEEPIF_FLOAT64), six);
}

TEST(CSource, PassesTheTypeOfItsThresholds) {
  std::vector<double> x;
  const double half = 0.5;
  for (const bool typed : {true, false}) {
    x = {0.25, 0.75, 0.5, 1};
    int count = 4;
    const keepif_column column{x.data(), sizeof x[0], 0, 0};
    keepif_table* t = nullptr;
    keepif_workspace* ws = nullptr;
    EXPECT_OK(keepif_table_create(&t, 4, &count, KEEPIF_INT32, &column, 1));
    EXPECT_OK(keepif_workspace_create(&ws, KEEPIF_HOST, t));
    EXPECT_OK(keepif_compact(
        ws, t, typed ? c_greater_by_float(x.data(), 0.5F) : c_greater_by_untyped(x.data(), &half),
        nullptr, nullptr));
    EXPECT_EQ(std::tuple(count, x[0], x[1]), std::tuple(2, 0.75, 1.0));
    keepif_workspace_destroy(ws);
    keepif_table_destroy(t);
  }
}

TYPED_TEST(C, AFailureComesInParts) {
  const c_table<TypeParam> c(six);
  const keepif_failure& last = *keepif_last_failure();
  const keepif_column columns[] = {
      {c.values.data(), 2, 0, 0}, {nullptr, 4, 0, 0}, {c.values.data() + 1, 2, 0, 0}};
  keepif_table* t = nullptr;
  keepif_table_create(&t, 6, c.count.data(), KEEPIF_INT32, columns, 3);
  EXPECT_EQ(std::tuple(last.status, last.reason, last.columns[0], last.columns[1]),
            std::tuple(KEEPIF_INVALID_ARGUMENT, KEEPIF_REASON_GENERAL, 1, -1));
  const keepif_column overlapping[] = {columns[2], columns[0]};
  keepif_table_create(&t, 6, c.count.data(), KEEPIF_INT32, overlapping, 2);
  EXPECT_EQ(std::tuple(last.reason, last.columns[0], last.columns[1], std::string(last.problem)),
            std::tuple(KEEPIF_REASON_COLUMNS_OVERLAP, 0, 1, "{0} and {1} overlap"));

  EXPECT_EQ(c.then_check(keepif_split(c.ws, c.t, c.values.data(), KEEPIF_INT32, nullptr, 0, nullptr,
                                      nullptr)),
            KEEPIF_BAD_LABEL);
  EXPECT_EQ(std::tuple(last.reason, last.row, last.needed),
            std::tuple(KEEPIF_REASON_UNKNOWN_LABEL, 0, 5));
}

TYPED_TEST(C, ThreadsShareABoundOutbox) {
  const int each = 100'000;
  const c_table<TypeParam> box(ints(8 * each), 0);
  EXPECT_OK(keepif_table_bind(box.t, box.ws));
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([&box, i] {
      const c_table<TypeParam> own(ints(each, i));
      EXPECT_OK(keepif_table_bind(own.t, own.ws));
      EXPECT_OK(
          own.then_check(keepif_extract(own.ws, own.t, own.above(99), box.t, nullptr, nullptr)));
    });
  }
  threads.clear();
  ints arrived = box.live();
  std::ranges::sort(arrived);
  EXPECT_TRUE(arrived == tabulate<int>(8 * each, [](index i) { return i / each; }));
}

#if KEEPIF_WITH_CUDA
using COnGpu = OnBackend<device>;

TEST_F(COnGpu, AFailureStopsEveryBoundTableThatItNamed) {
  for (int variant = 0; variant < 6; ++variant) {
    SCOPED_TRACE(variant);
    const c_table<device> full(six);
    const c_table<device> other(six);
    const c_table<device> later(ints(6), 0);
    for (const auto* each : {&full, &other, &later})
      EXPECT_OK(keepif_table_bind(each->t, each->ws));
    const array<device, int> zeros{ints(6)};
    if (variant / 2 == 0) {
      EXPECT_OK(keepif_append(full.ws, full.t, other.t, nullptr));
    } else if (variant / 2 == 1) {
      EXPECT_OK(keepif_extract(other.ws, other.t, other.above(5), full.t, nullptr, nullptr));
    } else {
      EXPECT_OK(keepif_split(other.ws, other.t, zeros.data(), KEEPIF_INT32, &full.t, 1, nullptr,
                             nullptr));
    }
    EXPECT_OK(keepif_append(later.ws, later.t, other.t, nullptr));
    for (const auto* each : {&full, &other})
      EXPECT_OK(keepif_set_size(each->ws, each->t, 0, nullptr));

    EXPECT_EQ(keepif_check((variant % 2 == 0 ? full : other).ws, nullptr), KEEPIF_OVERFLOW);
    EXPECT_EQ(full.live(), six);
    EXPECT_EQ(other.live(), six);
    EXPECT_EQ(later.live(), ints{});
    EXPECT_OK(keepif_append(later.ws, later.t, other.t, nullptr));
    EXPECT_EQ(later.live(), six);
  }
}
#endif

TEST(CWithoutGpu, ADeviceWorkspaceSaysSo) {
  if (has_gpu()) GTEST_SKIP() << "there is a GPU";
  const c_table<host> c(six);
  keepif_workspace* ws = nullptr;
  expect_status(keepif_workspace_create(&ws, KEEPIF_DEVICE, c.t), KEEPIF_NO_DEVICE, "GPU");
}

}  // namespace
}  // namespace testing_keepif
