// Highway compiles this file once for each instruction set, and picks one at run time.
#include "simd.hpp"

#include <type_traits>

#include "tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace keepif::detail::cpu::simd {
namespace HWY_NAMESPACE {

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

template <class D>
HWY_INLINE hn::Vec<D> compress_vector(D d, const hn::TFromD<D>* rows, std::uint64_t bits) {
  return hn::Compress(hn::LoadU(d, rows),
                      hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&bits)));
}

template <class T>
std::int64_t compress_as(const char* from, const std::uint64_t* mask, std::uint64_t flip,
                         std::int64_t words, char*& to) {
  const hn::CappedTag<T, 16> d;  // so that a word is at least four vectors
  const std::size_t lanes = hn::Lanes(d);
  const auto* in = reinterpret_cast<const T*>(from);
  auto* out = reinterpret_cast<T*>(to);
  for (std::int64_t w = 0; w < words; ++w, in += 64) {
    const std::uint64_t word = mask[w] ^ flip;
    if (word == 0) continue;
    for (std::size_t line = 0; line < 64 * sizeof(T); line += 64) {
      hwy::Prefetch(reinterpret_cast<const char*>(in) + line + tuning::prefetch_bytes);
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 64; i += 4 * lanes) {
      const auto bits = [&](std::size_t v) {
        return word >> (i + v * lanes) & ((1U << lanes) - 1);
      };
      // In registers, and four at a time: on AMD, compressing to memory is slow, and each compress
      // waits for the last one into the same register.
      const auto v0 = compress_vector(d, in + i, bits(0));
      const auto v1 = compress_vector(d, in + i + lanes, bits(1));
      const auto v2 = compress_vector(d, in + i + 2 * lanes, bits(2));
      const auto v3 = compress_vector(d, in + i + 3 * lanes, bits(3));
      hn::StoreU(v0, d, out);
      hn::StoreU(v1, d, out += hwy::PopCount(bits(0)));
      hn::StoreU(v2, d, out += hwy::PopCount(bits(1)));
      hn::StoreU(v3, d, out += hwy::PopCount(bits(2)));
      out += hwy::PopCount(bits(3));
    }
  }
  to = reinterpret_cast<char*>(out);
  return words;
}

std::int64_t compress_words(const char* from, std::int64_t row_bytes, const std::uint64_t* mask,
                            std::uint64_t flip, std::int64_t words, char*& to) {
  switch (row_bytes) {
    case 1:
      return compress_as<std::uint8_t>(from, mask, flip, words, to);
    case 2:
      return compress_as<std::uint16_t>(from, mask, flip, words, to);
    case 4:
      return compress_as<std::uint32_t>(from, mask, flip, words, to);
    case 8:
      return compress_as<std::uint64_t>(from, mask, flip, words, to);
    default:
      return 0;
  }
}

// Scalar, but compiled where the population count is one instruction.
std::int64_t count_words(const std::uint64_t* mask, std::int64_t words, std::int64_t& total) {
  std::size_t sum = 0;
  for (std::int64_t w = 0; w < words; ++w) sum += hwy::PopCount(mask[w]);
  total += static_cast<std::int64_t>(sum);
  return words;
}

}  // namespace HWY_NAMESPACE
}  // namespace keepif::detail::cpu::simd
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
                      std::uint64_t flip, std::int64_t words, char*& to) {
  return HWY_DYNAMIC_DISPATCH(compress_words)(from, row_bytes, mask, flip, words, to);
}

std::int64_t count(const std::uint64_t* mask, std::int64_t words, std::int64_t& total) {
  return HWY_DYNAMIC_DISPATCH(count_words)(mask, words, total);
}

}  // namespace keepif::detail::cpu::simd
#endif
