// Views that have data() and size() but are not contiguous, shaped like those of common libraries.
#include <array>
#include <span>

#include "support/backends.hpp"

namespace testing_keepif {
namespace {

using keepif::column;
using keepif::errc;
using ints = std::vector<int>;

// Like a Kokkos::View or a Cabana slice.
template <std::size_t Rank>
struct axis_view {
  int* first;
  std::array<std::size_t, Rank> extents;
  std::array<std::size_t, Rank> steps;

  static constexpr std::size_t rank() { return Rank; }
  [[nodiscard]] int* data() const { return first; }
  [[nodiscard]] std::size_t size() const { return extents[0] * (Rank > 1 ? extents[Rank - 1] : 1); }
  [[nodiscard]] std::size_t extent(int axis) const { return extents[axis]; }
  [[nodiscard]] std::size_t stride(int axis) const { return steps[axis]; }
};

// Like a row of an Eigen matrix.
struct matrix_row {
  int* first;
  [[nodiscard]] int* data() const { return first; }
  static index size() { return 4; }
  static index rows() { return 1; }
  static index cols() { return 4; }
  static index rowStride() { return 1; }
  static index colStride() { return 2; }
};

// It tells nothing of its strides.
struct indexed_view {
  int* first;
  int step;
  [[nodiscard]] int* data() const { return first; }
  static std::size_t size() { return 4; }
  int& operator[](index i) const { return first[i * step]; }
};

class View : public testing::Test {
 protected:
  template <class Strided>
  void expect_refused_everywhere(const Strided& view, const char* phrase) {
    const keepif::table t(4, &count, {id});
    keepif::workspace ws(keepif::host, t);
    const auto by_mask = keepif::keep_where(odd);
    const std::function<void()> uses[] = {
        [&] { keepif::table(4, &count, {view}); },
        [&] { keepif::keep_if(keepif::external(view), keepif::greater(0)); },
        [&] { keepif::keep_where(view); },
        [&] { keepif::options().old_to_new(view); },
        [&] { keepif::split(ws, t, view, {}); },
        [&] { keepif::select_indices(ws, t, by_mask, view, &output); },
        [&] { keepif::update_and_compact(ws, t, std::tuple{view}, [](int& x) { return ++x; }); }};
    for (const auto& use : uses) expect_error(errc::invalid_argument, phrase, use);
    EXPECT_EQ(pairs, (ints{0, 100, 1, 101, 2, 102, 3, 103}));
    EXPECT_EQ(count, 4);
  }

  void keep_odd_rows(const column& only) {
    const keepif::table t(4, &count, {only});
    keepif::workspace ws(keepif::host, t);
    keepif::compact(ws, t, keepif::keep_where(odd));
    EXPECT_EQ(std::exchange(count, 4), 2);
  }

  ints pairs = {0, 100, 1, 101, 2, 102, 3, 103};
  ints id = iota(4);
  std::array<bool, 4> odd = {false, true, false, true};
  index count = 4;
  index output = 0;
};

TEST_F(View, WithGapsIsRefused) {
  expect_refused_everywhere(axis_view<1>{pairs.data(), {4}, {2}}, "the strides [2]");
  expect_refused_everywhere(matrix_row{pairs.data()}, "the strides [1, 2]");
  expect_refused_everywhere(indexed_view{pairs.data(), 2}, "not adjacent");
  expect_refused_everywhere(indexed_view{&pairs[3], -1}, "not adjacent");
}

TEST_F(View, WithoutGapsIsAColumn) {
  keep_odd_rows(axis_view<1>{id.data(), {4}, {1}});
  EXPECT_EQ(ints(id.begin(), id.begin() + 2), (ints{1, 3}));
  keep_odd_rows(indexed_view{pairs.data(), 1});
  keep_odd_rows(std::span(pairs).last(4));
  EXPECT_EQ(std::tuple(pairs[0], pairs[1], pairs[4], pairs[5]), std::tuple(100, 101, 102, 103));
}

TEST_F(View, OfTwoAxesMustHaveTheLayoutThatItIsGiven) {
  const axis_view<2> by_rows{pairs.data(), {4, 2}, {2, 1}};
  const axis_view<2> by_planes{pairs.data(), {4, 2}, {1, 4}};
  expect_error(errc::invalid_argument, "does not hold adjacent rows of 2 elements",
               [&] { column::rows(by_planes, 2); });
  expect_error(errc::invalid_argument, "does not hold 2 planes",
               [&] { column::planes(by_rows, 2, 4); });

  keep_odd_rows(column::rows(by_rows, 2));
  EXPECT_EQ(ints(pairs.begin(), pairs.begin() + 4), (ints{1, 101, 3, 103}));
  std::ranges::copy(iota(8), pairs.begin());
  keep_odd_rows(column::planes(by_planes, 2, 4));
  EXPECT_EQ(std::tuple(pairs[0], pairs[1], pairs[4], pairs[5]), std::tuple(1, 3, 5, 7));
}

}  // namespace
}  // namespace testing_keepif
