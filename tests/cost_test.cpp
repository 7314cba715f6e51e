// What a verb may not spend: allocations, scratch, and traffic on rows that stay where they are.
#include <sys/mman.h>

#include "support/trial.hpp"

#if KEEPIF_WITH_CUDA
#include "support/driver.hpp"
#endif

namespace testing_keepif {
namespace {

SUITE_ON_BOTH_BACKENDS(Cost);

TYPED_TEST(Cost, NoVerbAllocates) {
  const index n = 10'000;
  const model_table model(on_device<TypeParam>, {{{4}, {12}}, n, n});
  const model_table outbox = outbox_for(on_device<TypeParam>, model, n, 7);
  const keepif::table& t = model.table();
  const array<TypeParam, int> flags(
      tabulate<int>(n, [](index i) { return i % 3 == 0 ? 0 : keepif::stay; }));
  const array<TypeParam, int> indices(n);
  const auto output = scalar<TypeParam>(0);
  keepif::workspace ws(TypeParam{}, t, keepif::for_partition);
  const auto step = [&] {
    const auto selector = keepif::keep_where(flags);
    keepif::set_size(ws, t, n);
    keepif::set_size(ws, outbox.table(), 0);
    keepif::compact(ws, t, selector);
    keepif::compact_unordered(ws, t, selector, keepif::options().old_to_new(indices));
    keepif::partition(ws, t, selector, output);
    keepif::extract(ws, t, selector, outbox.table());
    keepif::split(ws, t, flags, {outbox.table()});
    keepif::append(ws, t, outbox.table());
    keepif::select_indices(ws, t, selector, indices, output);
    keepif::size_async(ws, t, output);
  };
  const long before = allocations();
  for (int i = 0; i < 100; ++i) step();
  EXPECT_EQ(allocations(), before);
  EXPECT_EQ(live(ws, t), 2962);
  EXPECT_EQ(output.front(), 2962);
}

TYPED_TEST(Cost, ScratchIsFourThirdsOfAByteARow) {
  index count = 0;
  for (const index capacity : {0L, 1000L, 1'000'000L, 1L << 24, 100'000'000L, 1L << 33}) {
    for (const index widest : {1, 4, 8, 44, 180}) {
      std::vector<keepif::column> columns;
      for (std::uintptr_t c = 1; c <= 20; ++c) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): only sized, never dereferenced
        columns.push_back(keepif::column::bytes(reinterpret_cast<void*>(c << 50), widest));
      }
      const keepif::table t(capacity, &count, columns);
      const auto usual = static_cast<std::size_t>(capacity * 4 / 3 + (1 << 20));
      EXPECT_LE(keepif::required_bytes(TypeParam{}, t), usual) << capacity << " x " << widest;
      EXPECT_LE(keepif::required_bytes(TypeParam{}, t, keepif::for_partition),
                usual + std::max<std::size_t>(capacity * widest / 2, 16 << 20));
    }
  }
  const model_table model(on_device<TypeParam>, {{{4}}, 1000, 0});
  EXPECT_EQ(keepif::workspace(TypeParam{}, model.table()).bytes(),
            keepif::required_bytes(TypeParam{}, model.table()));
}

enum class access : std::uint8_t { none, read, write };

// Two halves, the first of which can be protected, so that touching it is a fault.
template <class Space>
class halves;

constexpr std::size_t half_bytes = 32 << 20;

template <>
class halves<host> {
 public:
  halves() = default;
  halves(const halves&) = delete;
  halves& operator=(const halves&) = delete;
  ~halves() { munmap(data, 2 * half_bytes); }

  void allow_on_first(access allowed) const {
    const int flags[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    ASSERT_EQ(mprotect(data, half_bytes, flags[static_cast<int>(allowed)]), 0);
  }

  void* data =
      mmap(nullptr, 2 * half_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

#if KEEPIF_WITH_CUDA
template <>
class halves<device> {
 public:
  halves() {
    cuda_ok(cudaFree(nullptr));
    CUmemAllocationProp where{};
    where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    where.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    EXPECT_EQ(DRIVER(cuMemAddressReserve)(&base_, 2 * half_bytes, 0, 0, 0), CUDA_SUCCESS);
    for (const CUdeviceptr half : {base_, base_ + half_bytes}) {
      CUmemGenericAllocationHandle handle{};
      EXPECT_EQ(DRIVER(cuMemCreate)(&handle, half_bytes, &where, 0), CUDA_SUCCESS);
      EXPECT_EQ(DRIVER(cuMemMap)(half, half_bytes, 0, handle, 0), CUDA_SUCCESS);
      EXPECT_EQ(DRIVER(cuMemRelease)(handle), CUDA_SUCCESS);
      allow(half, access::write);
    }
    data = reinterpret_cast<void*>(base_);  // NOLINT(performance-no-int-to-ptr)
  }
  halves(const halves&) = delete;
  halves& operator=(const halves&) = delete;
  ~halves() {
    DRIVER(cuMemUnmap)(base_, 2 * half_bytes);
    DRIVER(cuMemAddressFree)(base_, 2 * half_bytes);
  }

  void allow_on_first(access allowed) const { allow(base_, allowed); }

  void* data = nullptr;

 private:
  static void allow(CUdeviceptr half, access allowed) {
    const CUmemAccess_flags flags[] = {CU_MEM_ACCESS_FLAGS_PROT_NONE, CU_MEM_ACCESS_FLAGS_PROT_READ,
                                       CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const CUmemAccessDesc rule{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, flags[static_cast<int>(allowed)]};
    cuda_ok(cudaDeviceSynchronize());
    ASSERT_EQ(DRIVER(cuMemSetAccess)(half, half_bytes, &rule, 1), CUDA_SUCCESS);
  }

  CUdeviceptr base_ = 0;
};
#endif

// Runs each verb that moves rows on a column whose first `prefix` rows, all kept, are protected.
template <class Space>
void expect_prefix_left_alone(index prefix, index n, access allowed, int kept_in_4) {
  const halves<Space> memory;
  int* column = reinterpret_cast<int*>(static_cast<char*>(memory.data) + half_bytes) - prefix;
  const auto keep =
      tabulate(n, [&](index i) { return i < prefix || (i > prefix && i % 4 < kept_in_4); });
  const array<Space, int> labels(
      tabulate<int>(n, [&](index i) { return keep[i] != 0 ? keepif::stay : 0; }));
  const auto count = scalar<Space>(n);
  const keepif::table t(n, count, {column});
  const model_table outbox(on_device<Space>, {{{4}}, 2 * n, 0});
  keepif::workspace ws(Space{}, t, keepif::for_partition);
  EXPECT_EQ(live(ws, t), n);
  memory.allow_on_first(allowed);

  const auto selector = keepif::keep_where(labels);
  const std::function<void()> calls[] = {[&] { keepif::compact(ws, t, selector); },
                                         [&] { keepif::compact_unordered(ws, t, selector); },
                                         [&] { keepif::partition(ws, t, selector, nullptr); },
                                         [&] { keepif::extract(ws, t, selector, outbox.table()); },
                                         [&] { keepif::split(ws, t, labels, {outbox.table()}); }};
  for (const auto& call : calls) {
    keepif::set_size(ws, t, n);
    call();
    EXPECT_EQ(live(ws, t), std::count(keep.begin(), keep.end(), 1));
  }
}

TYPED_TEST(Cost, RowsBeforeTheFirstDropAreNotRewritten) {
  for (const int kept_in_4 : {1, 3}) {
    expect_prefix_left_alone<TypeParam>(1001, 5000, access::read, kept_in_4);
    expect_prefix_left_alone<TypeParam>(5'000'011, 7'000'000, access::read, kept_in_4);
  }
}

TYPED_TEST(Cost, NoCompanionIsReadWhenNothingIsDropped) {
  expect_prefix_left_alone<TypeParam>(8'000'000, 8'000'000, access::none, 4);
}

}  // namespace
}  // namespace testing_keepif
