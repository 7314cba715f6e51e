#include "plan.hpp"

#include <cstring>
#include <numeric>

#include "core/fail.hpp"
#include "core/key_width.hpp"
#include "core/paths.hpp"
#include "simd/simd.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

void test_keys(const char* keys, std::int64_t key_bytes, const key_test& test, std::int64_t rows,
               std::uint64_t* mask) {
  const std::int64_t done = simd::compare(keys, key_bytes, test, mask, rows / 64);
  with_key_width(key_bytes, [&](auto key) {
    for (std::int64_t w = done; w * 64 < rows; ++w) {
      std::uint64_t bits = 0;
      for (std::int64_t i = 0; i < std::min<std::int64_t>(64, rows - w * 64); ++i) {
        std::memcpy(&key, keys + (w * 64 + i) * sizeof key, sizeof key);
        bits |= std::uint64_t{test.contains(key) == test.inside} << i;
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
  for (; w * 64 < last; ++w) total += std::popcount(side{mask, 0}.within(w, first, last));
  return total;
}

// Returns the total.
std::int64_t write_sums(std::int64_t rows, const plan_memory& memory) {
  for_each_range(threads_for(rows), rows, [&](std::int64_t first, std::int64_t last) {
    for_each_chunk(first, last, [&](std::int64_t chunk, int chunk_rows) {
      memory.sums[chunk / tuning::chunk_rows + 1] =
          count_kept(memory.mask, chunk, chunk + chunk_rows);
    });
  });
  memory.sums[0] = 0;
  std::int64_t* end = memory.sums + (rows + tuning::chunk_rows - 1) / tuning::chunk_rows + 1;
  std::partial_sum(memory.sums, end, memory.sums);
  return end[-1];
}

}  // namespace

int side::list(std::int64_t first, std::int64_t last, row_list& offsets) const {
  std::uint16_t* out = offsets.data();
  std::int64_t done = 0;
  if (first % 64 == 0 && last - first <= tuning::chunk_rows && share * tuning::sparse_ratio > 1) {
    static constinit row_list all = [] {
      row_list numbers{};
      std::ranges::iota(numbers, 0);
      return numbers;
    }();
    const auto column = column_group::of(reinterpret_cast<char*>(all.data()), sizeof *out);
    auto* end = reinterpret_cast<char*>(out);
    done = 64 * simd::compress({column, 0, (last - first) / 64}, mask + first / 64, flip, end);
    out = reinterpret_cast<std::uint16_t*>(end);
  }
  for_each(first + done, last,
           [&](std::int64_t row) { *out++ = static_cast<std::uint16_t>(row - first); });
  return static_cast<int>(out - offsets.data());
}

plan::plan(row_range tested, const plan_memory& memory, bool shifted)
    : begin(tested.begin),
      rows(tested.end - tested.begin),
      mask(memory.mask),
      sums(memory.sums),
      kept(write_sums(rows, memory)),
      first_dropped(shifted ? 0 : find(drops(), 0)) {
  if (kept < rows)
    kept_share -= static_cast<float>(dropped()) / static_cast<float>(rows - first_dropped);
}

std::int64_t plan::before(side of, std::int64_t row) const {
  const std::int64_t chunk = row / tuning::chunk_rows;
  const std::int64_t kept_before =
      row == rows ? kept : sums[chunk] + count_kept(mask, chunk * tuning::chunk_rows, row);
  return of.flip == 0 ? kept_before : row - kept_before;
}

std::int64_t plan::find(side of, std::int64_t rank) const {
  if (rank >= before(of, rows)) return rows;
  const auto before_chunk = [&](const std::int64_t& sum) {
    return of.flip == 0 ? sum : (&sum - sums) * tuning::chunk_rows - sum;
  };
  const std::int64_t* chunk =
      std::partition_point(sums, sums + (rows - 1) / tuning::chunk_rows + 1,
                           [&](const std::int64_t& sum) { return before_chunk(sum) <= rank; }) -
      1;
  rank -= before_chunk(*chunk);
  std::int64_t w = (chunk - sums) * tuning::chunk_rows / 64;
  for (int count = 0; (count = std::popcount(of.word(w))) <= rank; ++w) rank -= count;
  std::uint64_t bits = of.word(w);
  for (; rank > 0; --rank) bits &= bits - 1;
  return w * 64 + std::countr_zero(bits);
}

row_range checked_rows(const job& j) {
  const row_range rows = j.rows.read();
  raise_if(j.rows.check(rows));
  return rows;
}

void keep_rows(std::uint64_t* mask, std::int64_t first, std::int64_t last) {
  if (first % 64 != 0) mask[first / 64] |= ~std::uint64_t{0} << first % 64;
  std::fill(mask + (first + 63) / 64, mask + (last + 63) / 64, ~std::uint64_t{0});
}

row_range keep_added_rows(const job& j, row_range tested, std::uint64_t* mask) {
  const std::int64_t end = std::min(j.table.size.count.load(), j.table.capacity());
  if (end <= tested.end) return tested;
  note(path::births);
  keep_rows(mask, tested.end - tested.begin, end - tested.begin);
  return {tested.begin, end};
}

void test_rows(const job& j, row_range tested, const selection& selector, std::uint64_t* mask) {
  const std::int64_t rows = tested.end - tested.begin;
  if (selector.comparison != nullptr) {
    const input& key = selector.inputs[0];
    for_each_range(threads_for(rows * key.bytes), rows, [&](std::int64_t first, std::int64_t last) {
      test_keys(static_cast<const char*>(key.data) + (tested.begin + first) * key.bytes, key.bytes,
                *selector.comparison, last - first, mask + first / 64);
    });
    return;
  }
  // The cost of a callable is unknown; the table's size stands in for it.
  const erased_callable& callable = selector.callable;
  const std::int64_t bytes = rows * std::max<std::int64_t>(j.table.row_bytes, 4);
  const int threads = callable.parallel ? threads_for(bytes) : 1;
  for_each_range(threads, rows, [&](std::int64_t first, std::int64_t last) {
    for_each_chunk(first, last, [&](std::int64_t chunk, int size) {
      char keep[tuning::chunk_rows];
      callable.evaluate(callable.object, tested.begin + chunk, size, keep);
      const key_test nonzero{0, 0, 0, false};
      test_keys(keep, 1, nonzero, size, mask + chunk / 64);
    });
  });
}

plan make_plan(const job& j, const selection& selector, const plan_memory& memory) {
  note(path::plan);
  const row_range tested = checked_rows(j);
  test_rows(j, tested, selector, memory.mask);
  return {keep_added_rows(j, tested, memory.mask), memory};
}

}  // namespace keepif::detail::cpu
