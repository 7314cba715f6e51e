#include "plan.hpp"

#include <cstring>
#include <numeric>

#include "../fail.hpp"
#include "../key_width.hpp"
#include "simd.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

void test_keys(const char* keys, std::int64_t key_bytes, const range_test& range, std::int64_t rows,
               std::uint64_t* mask) {
  const std::int64_t done = simd::test(keys, key_bytes, range, mask, rows / 64);
  with_key_width(key_bytes, [&](auto key) {
    for (std::int64_t w = done; w * 64 < rows; ++w) {
      std::uint64_t bits = 0;
      for (std::int64_t i = 0; i < std::min<std::int64_t>(64, rows - w * 64); ++i) {
        std::memcpy(&key, keys + (w * 64 + i) * sizeof key, sizeof key);
        bits |= std::uint64_t{range.contains(key) == range.inside} << i;
      }
      mask[w] = bits;
    }
  });
}

namespace {

// The kept rows from the start of a word.
std::int64_t count_kept(const std::uint64_t* mask, std::int64_t first, std::int64_t last) {
  std::int64_t total = 0;
  std::int64_t w = first / 64 + simd::count(mask + first / 64, (last - first) / 64, total);
  for (; w * 64 < last; ++w) total += __builtin_popcountll(side{mask, 0}.within(w, first, last));
  return total;
}

// Returns the total.
std::int64_t write_sums(std::int64_t rows, const plan_memory& memory) {
  for_each_range(threads_for(rows), rows, [&](std::int64_t first, std::int64_t last) {
    for_each_batch(first, last, [&](std::int64_t batch, int batch_rows) {
      memory.sums[batch / tuning::batch_rows + 1] =
          count_kept(memory.mask, batch, batch + batch_rows);
    });
  });
  memory.sums[0] = 0;
  std::int64_t* end = memory.sums + (rows + tuning::batch_rows - 1) / tuning::batch_rows + 1;
  std::partial_sum(memory.sums, end, memory.sums);
  return end[-1];
}

}  // namespace

plan::plan(row_range tested, const plan_memory& memory)
    : begin(tested.begin),
      rows(tested.end - tested.begin),
      mask(memory.mask),
      sums(memory.sums),
      kept(write_sums(rows, memory)),
      first_dropped(find(drops(), 0)) {}

std::int64_t plan::before(side of, std::int64_t row) const {
  const std::int64_t batch = row / tuning::batch_rows;
  const std::int64_t kept_before =
      row == rows ? kept : sums[batch] + count_kept(mask, batch * tuning::batch_rows, row);
  return of.flip == 0 ? kept_before : row - kept_before;
}

std::int64_t plan::find(side of, std::int64_t rank) const {
  if (rank >= before(of, rows)) return rows;
  const auto before_batch = [&](const std::int64_t& sum) {
    return of.flip == 0 ? sum : (&sum - sums) * tuning::batch_rows - sum;
  };
  const std::int64_t* batch =
      std::partition_point(sums, sums + (rows - 1) / tuning::batch_rows + 1,
                           [&](const std::int64_t& sum) { return before_batch(sum) <= rank; }) -
      1;
  rank -= before_batch(*batch);
  std::int64_t w = (batch - sums) * tuning::batch_rows / 64;
  for (int count = 0; (count = __builtin_popcountll(of.word(w))) <= rank; ++w) rank -= count;
  std::uint64_t bits = of.word(w);
  for (; rank > 0; --rank) bits &= bits - 1;
  return w * 64 + __builtin_ctzll(bits);
}

row_range checked_rows(const job& j) {
  const row_range rows = j.rows.read();
  raise_if(j.rows.check(rows));
  return rows;
}

void pack_flags(const std::uint8_t* flags, int rows, std::uint64_t* mask) {
  test_keys(reinterpret_cast<const char*>(flags), 1, {0, 0, 0, false}, rows, mask);
}

plan make_plan(const job& j, const selection& selector, const plan_memory& memory) {
  return make_plan(j, checked_rows(j), selector, memory);
}

plan make_plan(const job& j, row_range tested, const selection& selector,
               const plan_memory& memory) {
  std::uint64_t* mask = memory.mask;
  const std::int64_t rows = tested.end - tested.begin;
  // The cost of a callable is unknown; the table's size stands in for it.
  const std::int64_t row_bytes = selector.range != nullptr
                                     ? selector.inputs[0].bytes
                                     : std::max<std::int64_t>(j.table.row_bytes, 4);
  for_each_range(threads_for(rows * row_bytes), rows, [&](std::int64_t first, std::int64_t last) {
    if (selector.range != nullptr) {
      const input& key = selector.inputs[0];
      test_keys(static_cast<const char*>(key.data) + (tested.begin + first) * key.bytes, key.bytes,
                *selector.range, last - first, mask + first / 64);
      return;
    }
    for_each_batch(first, last, [&](std::int64_t batch, int batch_rows) {
      std::uint8_t keep[tuning::batch_rows];
      selector.evaluate(selector.selector, tested.begin + batch, batch_rows, keep);
      pack_flags(keep, batch_rows, mask + batch / 64);
    });
  });
  return {tested, memory};
}

}  // namespace keepif::detail::cpu
