// The plan: a keep bit for each tested row.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include <keepif/detail/selection.hpp>

#include "core/job.hpp"
#include "simd/simd.hpp"
#include "tuning.hpp"

namespace keepif::detail::cpu {

using row_list = std::array<std::uint16_t, tuning::chunk_rows + simd::vector_rows>;

// The kept or the dropped rows of a plan. Rows count from the first that was tested.
struct side {
  const std::uint64_t* mask;
  std::uint64_t flip;
  // Hints: its share of the rows from the first dropped one, and whether they outgrow the cache.
  float share = 0.5;
  bool streams = false;

  // Calls body(row) for each of its rows in [first, last).
  template <class Body>
  void for_each(std::int64_t first, std::int64_t last, Body body) const {
    if (first >= last) return;
    for (std::int64_t w = first / 64; w * 64 < last; ++w) {
      for (std::uint64_t bits = within(w, first, last); bits != 0; bits &= bits - 1) {
        body(w * 64 + std::countr_zero(bits));
      }
    }
  }

  // Lists its rows in [first, last), at most a chunk of them, by their distance from `first`.
  // Returns their number.
  int list(std::int64_t first, std::int64_t last, row_list& offsets) const;

  [[nodiscard]] std::uint64_t word(std::int64_t index) const { return mask[index] ^ flip; }

  // A word, less its rows outside [first, last).
  [[nodiscard]] std::uint64_t within(std::int64_t index, std::int64_t first,
                                     std::int64_t last) const {
    std::uint64_t bits = word(index);
    if (first > index * 64) bits &= ~std::uint64_t{0} << first % 64;
    if (last < index * 64 + 64) bits &= (std::uint64_t{1} << last % 64) - 1;
    return bits;
  }
};

// Walks over the rows of one side.
class cursor {
 public:
  cursor(side rows, std::int64_t first)
      : rows_(rows), word_(first / 64), bits_(rows.word(word_) & ~std::uint64_t{0} << first % 64) {}

  // There must be one.
  std::int64_t next() {
    while (bits_ == 0) bits_ = rows_.word(++word_);
    const int bit = std::countr_zero(bits_);
    bits_ &= bits_ - 1;
    return word_ * 64 + bit;
  }

 private:
  side rows_;
  std::int64_t word_;
  std::uint64_t bits_;
};

struct plan_memory {
  std::uint64_t* mask;
  std::int64_t* sums;  // the kept rows before each chunk, and after the last
};

struct plan {
  std::int64_t begin;  // the first row tested; the fields below count from it
  std::int64_t rows;
  const std::uint64_t* mask;
  const std::int64_t* sums;
  std::int64_t kept;
  float kept_share = 1;
  std::int64_t first_dropped;  // `rows` if none is

  // Writes the sums of a finished mask. If rows before these were dropped, all count as moving.
  plan(row_range tested, const plan_memory& memory, bool shifted = false);

  // The rows of one side before `row`.
  [[nodiscard]] std::int64_t before(side of, std::int64_t row) const;
  // The row of one side that has `rank` such rows before it, or else `rows`.
  [[nodiscard]] std::int64_t find(side of, std::int64_t rank) const;

  [[nodiscard]] side keeps() const { return {mask, 0, kept_share, rows > tuning::cached_rows}; }
  [[nodiscard]] side drops() const {
    return {mask, ~std::uint64_t{0}, 1 - kept_share, rows > tuning::cached_rows};
  }
  [[nodiscard]] std::int64_t dropped() const { return rows - kept; }
  [[nodiscard]] std::int64_t new_count() const { return begin + kept; }
};

// Throws if the job's count or first row is out of range.
row_range checked_rows(const job& j);

// Tests the job's rows. Nothing has moved if the selector throws.
plan make_plan(const job& j, const selection& selector, const plan_memory& memory);

// Writes the mask of some of them.
void test_rows(const job& j, row_range tested, const selection& selector, std::uint64_t* mask);

// Sets the bits [first, last), and leaves those before them.
void keep_rows(std::uint64_t* mask, std::int64_t first, std::int64_t last);

// A callable may have added rows behind those tested. Returns them all, with the new ones kept.
row_range keep_added_rows(const job& j, row_range tested, std::uint64_t* mask);

// Sets a bit for each key that passes.
void test_keys(const char* keys, std::int64_t key_bytes, const key_test& test, std::int64_t rows,
               std::uint64_t* mask);

}  // namespace keepif::detail::cpu
