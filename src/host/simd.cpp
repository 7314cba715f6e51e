// Highway compiles this file once for each instruction set, and picks one at run time.
#include "simd.hpp"

#include <algorithm>
#include <type_traits>

#include "../key_width.hpp"
#include "shuffles.hpp"
#include "tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace keepif::detail::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T, bool Folds>
void test_as(const void* keys, const range_test& range, std::uint64_t* mask, std::int64_t words) {
  // Signed lanes, which every instruction set can compare; the bias makes the order unsigned.
  using S = std::make_signed_t<T>;
  constexpr T bias = T{1} << (8 * sizeof(T) - 1);
  const hn::CappedTag<S, 64> d;
  const auto fold = hn::Set(d, static_cast<S>(range.fold));
  const auto low = hn::Set(d, static_cast<S>(range.low ^ bias));
  const auto span = hn::Set(d, static_cast<S>(range.span ^ bias));
  const std::uint64_t flip = range.inside ? ~std::uint64_t{0} : 0;

  const auto* from = static_cast<const S*>(keys);
  for (std::int64_t w = 0; w < words; ++w, from += 64) {
    std::uint64_t outside = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
      auto key = hn::LoadU(d, from + i);
      if constexpr (Folds) key = hn::Xor(key, hn::And(hn::BroadcastSignBit(key), fold));
      std::uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::Gt(hn::Sub(key, low), span), reinterpret_cast<std::uint8_t*>(&bits));
      outside |= bits << i;
    }
    mask[w] = outside ^ flip;
  }
}

std::int64_t test_words(const void* keys, std::int64_t key_bytes, const range_test& range,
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

// Packs the chosen rows of one vector at its front. A vector has `rows()` of them, at most 16.
template <class T>
struct native_packer {
  hn::CappedTag<T, 16> d;

  [[nodiscard]] HWY_INLINE std::size_t rows() const { return hn::Lanes(d); }

  [[nodiscard]] HWY_INLINE auto pack(const T* from, std::uint64_t bits) const {
    return hn::Compress(hn::LoadU(d, from),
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

// Packs the chosen rows of 64, and returns their end.
template <class T>
HWY_INLINE T* compress_word(const T* in, std::uint64_t word, T* out) {
  const std::conditional_t<has_compress<T>, native_packer<T>, shuffling_packer<T>> packer{};
  using unit = hn::TFromD<decltype(packer.d)>;
  const std::size_t lanes = packer.rows();
  constexpr int ahead = has_compress<T> ? tuning::far_prefetch_bytes : tuning::prefetch_bytes;
  for (std::size_t line = 0; line < 64 * sizeof(T); line += 64) {
    hwy::Prefetch(reinterpret_cast<const char*>(in) + line + ahead);
    // Intel's AVX-512 cores do not fetch far enough ahead of stores; on AVX2 this only costs.
    if (has_compress<T>) hwy::Prefetch(reinterpret_cast<const char*>(out) + line + ahead / 2);
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 64; i += 4 * lanes) {
    const auto bits = [&](std::size_t v) { return word >> (i + v * lanes) & ((1U << lanes) - 1); };
    // In registers, and four at a time: on AMD, compressing to memory is slow, and each compress
    // waits for the last one into the same register.
    const auto v0 = packer.pack(in + i, bits(0));
    const auto v1 = packer.pack(in + i + lanes, bits(1));
    const auto v2 = packer.pack(in + i + 2 * lanes, bits(2));
    const auto v3 = packer.pack(in + i + 3 * lanes, bits(3));
    hn::StoreU(v0, packer.d, reinterpret_cast<unit*>(out));
    hn::StoreU(v1, packer.d, reinterpret_cast<unit*>(out += hwy::PopCount(bits(0))));
    hn::StoreU(v2, packer.d, reinterpret_cast<unit*>(out += hwy::PopCount(bits(1))));
    hn::StoreU(v3, packer.d, reinterpret_cast<unit*>(out += hwy::PopCount(bits(2))));
    out += hwy::PopCount(bits(3));
  }
  return out;
}

template <class T, bool Twins>
std::int64_t compress_as(const char* from, const std::uint64_t* mask, std::uint64_t flip,
                         std::int64_t words, char*& to, char* twin) {
  if (HWY_TARGET == HWY_SCALAR || (Twins && has_compress<T>)) return 0;
  const auto* in = reinterpret_cast<const T*>(from);
  auto* out = reinterpret_cast<T*>(to);
  for (std::int64_t w = 0; w < words; ++w) {
    const std::uint64_t word = mask[w] ^ flip;
    if (word == 0) continue;
    if constexpr (Twins) {
      T* other = reinterpret_cast<T*>(twin);
      compress_word(other + w * 64, word, other + (out - in));
    }
    out = compress_word(in + w * 64, word, out);
  }
  to = reinterpret_cast<char*>(out);
  return words;
}

std::int64_t compress_words(const char* from, std::int64_t row_bytes, const std::uint64_t* mask,
                            std::uint64_t flip, std::int64_t words, char*& to, char* twin) {
  if (row_bytes > 8 || (row_bytes & (row_bytes - 1)) != 0) return 0;
  const auto run = with_key_width(row_bytes, [=](auto row) {
    return twin != nullptr ? compress_as<decltype(row), true> : compress_as<decltype(row), false>;
  });
  return run(from, mask, flip, words, to, twin);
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
HWY_EXPORT(count_words);

std::int64_t test(const void* keys, std::int64_t key_bytes, const range_test& range,
                  std::uint64_t* mask, std::int64_t words) {
  return HWY_DYNAMIC_DISPATCH(test_words)(keys, key_bytes, range, mask, words);
}

std::int64_t compress(const char* from, std::int64_t row_bytes, const std::uint64_t* mask,
                      std::uint64_t flip, std::int64_t words, char*& to, char* twin) {
  return HWY_DYNAMIC_DISPATCH(compress_words)(from, row_bytes, mask, flip, words, to, twin);
}

std::int64_t count(const std::uint64_t* mask, std::int64_t words, std::int64_t& total) {
  return HWY_DYNAMIC_DISPATCH(count_words)(mask, words, total);
}

}  // namespace keepif::detail::cpu::simd
#endif
