// Making tables, and the mistakes that are refused there.
#include <array>

#include "support/backends.hpp"

namespace testing_keepif {
namespace {

using keepif::column;
using keepif::errc;

class Table : public testing::Test {
 protected:
  void expect_refused(errc code, const char* phrase, index capacity,
                      const std::vector<column>& columns) {
    expect_error(code, phrase, [&] { keepif::table(capacity, &count, columns); });
  }

  index count = 4;
  std::vector<float> x = {1, 2, 3, 4};
  std::vector<float> xyz = iota<float>(12);
};

struct span {
  double* first;
  std::size_t length;
  [[nodiscard]] double* data() const { return first; }
  [[nodiscard]] std::size_t size() const { return length; }
};

TEST_F(Table, TakesArraysAsUsersHoldThem) {
  std::array<char, 4> letters = {'a', 'b', 'c', 'd'};
  int plain[4] = {5, 6, 7, 8};
  std::vector<double> viewed = {0.5, 1.5, 2.5, 3.5};
  const auto owned = std::make_unique<short[]>(4);
  owned[2] = 9;
  const keepif::table t(4, &count,
                        {x, letters, plain, span{viewed.data(), 4}, owned, column::rows(xyz, 3)});
  EXPECT_EQ(t.capacity(), 4);
  EXPECT_EQ(t.row_bytes(), 4 + 1 + 4 + 8 + 2 + 12);

  keepif::workspace ws(keepif::host, t);
  const bool third[4] = {false, false, true, false};
  keepif::compact(ws, t, keepif::keep_where(third));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(std::tuple(x[0], letters[0], plain[0], viewed[0], owned[0], xyz[0], xyz[2]),
            std::tuple(3.0F, 'c', 7, 2.5, short{9}, 6.0F, 8.0F));
}

TEST_F(Table, RefusesAContainerOfTheWrongLength) {
  expect_refused(errc::invalid_argument, "column 1 holds 4 rows but the table's capacity is 12", 12,
                 {xyz, x});
  expect_refused(errc::invalid_argument, "column 1 holds 12 rows but the table's capacity is 4", 4,
                 {x, xyz});
  expect_refused(errc::invalid_argument, "holds 12 elements, 5 to a row", 2,
                 {column::rows(xyz, 5)});
  expect_refused(errc::invalid_argument, "its planes need 14", 4, {column::planes(xyz, 3, 5)});
}

TEST_F(Table, RefusesNullPointers) {
  expect_refused(errc::invalid_argument, "column 1 is a null pointer", 4,
                 {x, static_cast<int*>(nullptr)});
  expect_error(errc::invalid_argument, "the count is a null pointer",
               [&] { keepif::table(4, static_cast<int*>(nullptr), {x}); });
}

TEST_F(Table, RefusesOverlaps) {
  expect_refused(errc::overlap, "column 0 and column 2 are the same array", 4, {x, xyz.data(), x});
  expect_refused(errc::overlap, "column 0 and column 1 overlap", 4, {xyz.data() + 3, xyz.data()});
  expect_refused(errc::overlap, "column 0 and column 1 overlap", 4,
                 {column::planes(xyz, 2, 6), xyz.data() + 4});
  expect_refused(errc::overlap, "3 elements apart", 4, {column::planes(xyz, 2, 3)});
  expect_refused(errc::overlap, "the count lies inside column 0", 1, {&count});
  EXPECT_EQ(keepif::table(4, &count, {column::planes(xyz, 2, 8), xyz.data() + 4}).row_bytes(), 12);
}

TEST_F(Table, RefusesSizesPastItsLimits) {
  expect_refused(errc::invalid_argument, "the capacity is -1", -1, {});
  expect_refused(errc::invalid_argument, "must be from 0 to", keepif::max_capacity + 1, {});
  expect_refused(errc::invalid_argument, "0 elements a row", 4, {column::bytes(x.data(), 0)});
  expect_refused(errc::invalid_argument, "which is the limit", 4,
                 {column::rows(x.data(), index{1} << 62)});
  expect_refused(errc::invalid_argument, "0 planes", 4, {column::planes(x.data(), 0, 4)});
  expect_refused(errc::invalid_argument, "larger than the address space", 4,
                 {column::planes(x.data(), 9, index{1} << 61)});
  int narrow = 0;
  expect_error(errc::invalid_argument, "use a 64-bit integer",
               [&] { keepif::table(index{1} << 31, &narrow, {}); });
}

}  // namespace
}  // namespace testing_keepif
