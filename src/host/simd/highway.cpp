// Highway compiles this file once for each instruction set, and picks one at run time.
#include "simd.hpp"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "core/key_width.hpp"
#include "host/tuning.hpp"
#include "shuffles.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/simd/highway.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace keepif::detail::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Asks for as much memory as 64 rows take.
template <class T>
HWY_INLINE void prefetch(const T* rows, int bytes_ahead) {
  for (std::size_t line = 0; line < 64 * sizeof(T); line += 64) {
    hwy::Prefetch(reinterpret_cast<const char*>(rows) + line + bytes_ahead);
  }
}

// A bit for each of 64 keys.
template <class T, bool Folds>
HWY_INLINE std::uint64_t test_word(const T* keys, const key_test& range) {
  // Signed lanes, which every instruction set can compare; the bias makes the order unsigned.
  using S = std::make_signed_t<T>;
  constexpr T bias = T{1} << (8 * sizeof(T) - 1);
  const hn::CappedTag<S, 64> d;
  const auto fold = hn::Set(d, static_cast<S>(range.fold));
  const auto low = hn::Set(d, static_cast<S>(range.low ^ bias));
  const auto span = hn::Set(d, static_cast<S>(range.span ^ bias));
  std::uint64_t outside = 0;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
    auto key = hn::LoadU(d, reinterpret_cast<const S*>(keys) + i);
    if constexpr (Folds) key = hn::Xor(key, hn::And(hn::BroadcastSignBit(key), fold));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Gt(hn::Sub(key, low), span), reinterpret_cast<std::uint8_t*>(&bits));
    outside |= bits << i;
  }
  return range.inside ? ~outside : outside;
}

template <class T, bool Folds>
void test_as(const void* keys, const key_test range, std::uint64_t* mask, std::int64_t words) {
  const auto test = [&](std::int64_t w) {
    const T* from = static_cast<const T*>(keys) + w * 64;
    prefetch(from, tuning::key_prefetch_bytes);
    mask[w] = test_word<T, Folds>(from, range);
  };
  // Four streams keep the memory busier than one.
  const std::int64_t quarter = words / 4;
  for (std::int64_t w = 0; w < quarter; ++w) {
    for (int k = 0; k < 4; ++k) test(k * quarter + w);
  }
  for (std::int64_t w = 4 * quarter; w < words; ++w) test(w);
}

std::int64_t test_words(const void* keys, std::int64_t key_bytes, const key_test& range,
                        std::uint64_t* mask, std::int64_t words) {
  const bool folds = range.fold != 0;
  const auto run = key_bytes == 1   ? test_as<std::uint8_t, false>
                   : key_bytes == 2 ? test_as<std::uint16_t, false>
                   : key_bytes == 4
                       ? (folds ? test_as<std::uint32_t, true> : test_as<std::uint32_t, false>)
                       : (folds ? test_as<std::uint64_t, true> : test_as<std::uint64_t, false>);
  run(keys, range, mask, words);
  return words;
}

// Highway's Compress is one instruction on some targets. On the others it copies a table to the
// stack at every call (Highway 1.0 under GCC), which is fifty times slower than using our own.
template <class T>
constexpr bool has_compress =
    HWY_TARGET <= HWY_AVX3_DL || ((HWY_MAX_BYTES > 32 || HWY_HAVE_SCALABLE) && sizeof(T) >= 4);

// With a fast Compress, four columns gain nothing, and crowd the lines to be stored out of the
// cache.
constexpr int most_columns = has_compress<std::uint32_t> ? 2 : 4;

// Packs the chosen rows of one vector at its front. A vector has `rows()` of them.
// Rows of 8 bytes are two lanes each, because Compress on such lanes is the slow kind everywhere.
template <class T>
struct native_packer {
  using unit = std::conditional_t<sizeof(T) == 8, std::uint32_t, T>;
  hn::CappedTag<unit, vector_rows> d;

  [[nodiscard]] HWY_INLINE std::size_t rows() const {
    return hn::Lanes(d) * sizeof(unit) / sizeof(T);
  }

  [[nodiscard]] HWY_INLINE auto pack(const T* from, std::uint64_t bits) const {
    if (sizeof(T) == 8) bits = repeated_bits<2>[bits];
    return hn::Compress(hn::LoadU(d, reinterpret_cast<const unit*>(from)),
                        hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits)));
  }
};

// The same by a shuffle of 32-bit lanes if they fill 32 bytes, and otherwise of up to 16 bytes.
template <class T>
struct shuffling_packer {
  static constexpr bool wide = HWY_MAX_BYTES == 32 && !HWY_HAVE_SCALABLE && sizeof(T) >= 4;
  using unit = std::conditional_t<wide, std::uint32_t, std::uint8_t>;
  static constexpr std::size_t row_units = sizeof(T) / (wide ? 4 : 1);
  static constexpr std::size_t row_count = std::min<std::size_t>((wide ? 32 : 16) / sizeof(T), 8);
  hn::CappedTag<unit, row_count * row_units> d;

  [[nodiscard]] static constexpr std::size_t rows() { return row_count; }

  [[nodiscard]] HWY_INLINE auto pack(const T* from, std::uint64_t bits) const {
    const auto order = hn::Load(d, shuffles<unit, row_count, row_units>.of[bits]);
    const auto values = hn::LoadU(d, reinterpret_cast<const unit*>(from));
    if constexpr (wide) {
      return hn::TableLookupLanes(values, hn::IndicesFromVec(d, order));
    } else {
      return hn::TableLookupBytes(values, order);
    }
  }
};

// Packs the chosen rows of the 64 from `row` on, in each column, at out + count.
template <class T, std::size_t Columns>
HWY_INLINE std::size_t compress_word(std::uint64_t word, const T* const (&in)[Columns],
                                     std::size_t row, T* const (&out)[Columns], std::size_t count,
                                     int ahead) {
  const std::conditional_t<has_compress<T>, native_packer<T>, shuffling_packer<T>> packer{};
  using unit = hn::TFromD<decltype(packer.d)>;
  const std::size_t lanes = packer.rows();
  for (std::size_t c = 0; c < Columns; ++c) {
    // Intel's AVX-512 cores do not fetch far enough ahead of stores; on AVX2 asking only costs.
    if (has_compress<T>) prefetch(out[c] + count, tuning::far_prefetch_bytes / 2);
    prefetch(in[c] + row, ahead);
  }
  // In registers, and four at a time: on AMD, compressing to memory is slow, and each compress
  // waits for the last one into the same register. The four go through the columns in turn.
#pragma GCC unroll 8
  for (std::size_t i = 0; i < 64; i += 4 / Columns * lanes) {
    const auto at = [&](std::size_t v) { return i + v / Columns * lanes; };
    const auto bits = [&](std::size_t v) { return word >> at(v) & ((1U << lanes) - 1); };
    const auto pack = [&](std::size_t v) {
      return packer.pack(in[v % Columns] + row + at(v), bits(v));
    };
    const auto store = [&](std::size_t v, auto packed) {
      hn::StoreU(packed, packer.d, reinterpret_cast<unit*>(out[v % Columns] + count));
      if (v % Columns == Columns - 1) count += hwy::PopCount(bits(v));
    };
    const auto v0 = pack(0);
    const auto v1 = pack(1);
    const auto v2 = pack(2);
    const auto v3 = pack(3);
    store(0, v0);
    store(1, v1);
    store(2, v2);
    store(3, v3);
  }
  return count;
}

// word_at(rows, w) chooses among the w-th 64 rows, given those of the first column.
template <class T, std::size_t Columns, class WordAt>
HWY_FLATTEN char* compress_as(const run& rows, char* to, WordAt word_at) {
  const T* in[Columns];
  T* out[Columns];
  for (std::size_t c = 0; c < Columns; ++c) {
    in[c] = reinterpret_cast<const T*>(rows.columns.data[c] + rows.first * rows.columns.bytes);
    out[c] = reinterpret_cast<T*>(rows.columns.alongside(c, to));
  }
  const int ahead = std::max<int>(
      rows.ahead, has_compress<T> ? tuning::far_prefetch_bytes : tuning::prefetch_bytes / Columns);
  std::size_t count = 0;
  for (std::int64_t w = 0, words = rows.words; w < words; ++w) {
    const std::uint64_t word = word_at(in[0] + w * 64, w);
    if (word != 0) count = compress_word(word, in, w * 64, out, count, ahead);
  }
  return reinterpret_cast<char*>(out[0] + count);
}

// `rows.words` counts words of 64 lanes of `bytes` each.
template <class WordAt>
std::int64_t compress_by(const run& rows, std::int64_t bytes, char*& to, WordAt word_at) {
  if (HWY_TARGET == HWY_SCALAR || bytes > 8 || (bytes & (bytes - 1)) != 0) return 0;
  to = with_key_width(bytes, [&](auto row) {
    using T = decltype(row);
    if (rows.columns.count == 1) return compress_as<T, 1>(rows, to, word_at);
    if (rows.columns.count == 2) return compress_as<T, 2>(rows, to, word_at);
    return compress_as<T, most_columns>(rows, to, word_at);
  });
  return rows.words;
}

int best_group_size() { return most_columns; }

std::int64_t compress_words(const run& rows, const std::uint64_t* mask, std::uint64_t flip,
                            char*& to) {
  const std::int64_t bytes = rows.columns.bytes;
  const bool triples = bytes % 3 == 0;  // a row of three numbers is three lanes
  const auto lanes_at = [=](const void* /*rows*/, std::uint64_t w) {
    return triples ? tripled(mask[w / 3] ^ flip, w % 3) : mask[w] ^ flip;
  };
  const int lanes = triples ? 3 : 1;
  return compress_by({rows.columns, rows.first, lanes * rows.words, rows.ahead}, bytes / lanes, to,
                     lanes_at) /
         lanes;
}

std::int64_t sift_words(const run& keys, const key_test& range, std::uint64_t* mask, char*& to) {
  return compress_by(keys, keys.columns.bytes, to, [=](const auto* from, std::int64_t w) {
    using T = std::decay_t<decltype(*from)>;
    return mask[w] = test_word<T, sizeof(T) >= 4>(from, range);
  });
}

// Scalar, but compiled where the population count is one instruction.
std::int64_t count_words(const std::uint64_t* mask, std::int64_t words, std::int64_t& total) {
  std::size_t sum = 0;
  for (std::int64_t w = 0; w < words; ++w) sum += hwy::PopCount(mask[w]);
  total += static_cast<std::int64_t>(sum);
  return words;
}

}  // namespace
}  // namespace keepif::detail::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace keepif::detail::cpu::simd {

HWY_EXPORT(test_words);
HWY_EXPORT(compress_words);
HWY_EXPORT(sift_words);
HWY_EXPORT(best_group_size);
HWY_EXPORT(count_words);

std::int64_t compare(const void* keys, std::int64_t key_bytes, const key_test& range,
                     std::uint64_t* mask, std::int64_t words) {
  return HWY_DYNAMIC_DISPATCH(test_words)(keys, key_bytes, range, mask, words);
}

std::int64_t compress(const run& rows, const std::uint64_t* mask, std::uint64_t flip, char*& to) {
  return HWY_DYNAMIC_DISPATCH(compress_words)(rows, mask, flip, to);
}

std::int64_t sift(const run& keys, const key_test& range, std::uint64_t* mask, char*& to) {
  return HWY_DYNAMIC_DISPATCH(sift_words)(keys, range, mask, to);
}

bool compresses(std::int64_t bytes) {
  // Three lanes of 8 bytes are no faster than a plain loop.
  return bytes <= 12 &&
         std::has_single_bit(static_cast<unsigned>(bytes % 3 == 0 ? bytes / 3 : bytes));
}

int group_size() { return HWY_DYNAMIC_DISPATCH(best_group_size)(); }

std::int64_t count(const std::uint64_t* mask, std::int64_t words, std::int64_t& total) {
  return HWY_DYNAMIC_DISPATCH(count_words)(mask, words, total);
}

}  // namespace keepif::detail::cpu::simd
#endif
