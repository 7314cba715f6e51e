#include "plan.hpp"

#include <cstring>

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

std::int64_t side::count(std::int64_t first, std::int64_t last) const {
  if (first >= last) return 0;
  const side set{mask, 0};
  std::int64_t w = first / 64;
  std::int64_t total = __builtin_popcountll(set.within(w++, first, last));
  if (w < last / 64) w += simd::count(mask + w, last / 64 - w, total);
  for (; w * 64 < last; ++w) total += __builtin_popcountll(set.within(w, first, last));
  return flip != 0 ? last - first - total : total;
}

std::int64_t side::find(std::int64_t first, std::int64_t last, std::int64_t skipped) const {
  for (constexpr std::int64_t stride = 1 << 14; last - first > stride; first += stride) {
    const std::int64_t passed = count(first, first + stride);
    if (passed > skipped) break;
    skipped -= passed;
  }
  for (std::int64_t w = first / 64; w * 64 < last; ++w) {
    for (std::uint64_t bits = within(w, first, last); bits != 0; bits &= bits - 1) {
      if (skipped-- == 0) return w * 64 + __builtin_ctzll(bits);
    }
  }
  return last;
}

plan::plan(row_range tested, const std::uint64_t* keep_bits)
    : begin(tested.begin),
      rows(tested.end - tested.begin),
      mask(keep_bits),
      kept(keeps().count(0, rows)),
      first_dropped(kept == rows ? rows : drops().find(0, rows, 0)) {}

row_range checked_rows(const job& j) {
  const row_range rows = j.rows.read();
  raise_if(j.rows.check(rows));
  return rows;
}

void pack_flags(const std::uint8_t* flags, int rows, std::uint64_t* mask) {
  test_keys(reinterpret_cast<const char*>(flags), 1, {0, 0, 0, false}, rows, mask);
}

plan make_plan(const job& j, const selection& selector, std::uint64_t* mask) {
  return make_plan(j, checked_rows(j), selector, mask);
}

plan make_plan(const job& j, row_range tested, const selection& selector, std::uint64_t* mask) {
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
  return {tested, mask};
}

}  // namespace keepif::detail::cpu
