// The compiled comparisons as callables: one for every key width.
#include <keepif/detail/cuda/tile/copy.cuh>

#include "builtin.cuh"
#include "core/key_width.hpp"

namespace keepif::detail::gpu {

namespace {

template <class Bits>
struct in_range : builtin {
  key_test test;

  __device__ bool operator()(Bits key) const { return test.contains(key); }

  // A plan loads the aligned keys of a large table 16 bytes at a time.
  __device__ static bool has_vectors(const void* keys, std::int64_t first, int words) {
    return words > tuning.plan_unroll && skew(static_cast<const Bits*>(keys) + first) % 16 == 0;
  }

  // Lane j gets the j-th word of results.
  __device__ mask_word test_vectors(const void* keys, std::int64_t first, int words) const {
    const auto* all = reinterpret_cast<const uint4*>(static_cast<const Bits*>(keys) + first);
    constexpr int each = 16 / sizeof(Bits);  // keys in a lane's load, and so words in a warp's
    constexpr int loads = warp_size / each;  // and so lanes that share a word
    constexpr int unroll = loads < 4 ? loads : 4;
    mask_word own = 0;
#pragma unroll 1
    for (int j = 0; j < loads && j * each < words; j += unroll) {
      uint4 vectors[unroll] = {};
#pragma unroll
      for (int k = 0; k < unroll; ++k) {
        const int at = (j + k) * warp_size + lane_index();
        if (at < words * loads) vectors[k] = all[at];
      }
#pragma unroll
      for (int k = 0; k < unroll; ++k) own |= test_vector(vectors[k]) << (j + k) * each;
    }
    mask_word word = 0;
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      const mask_word part = from_lane(own, lane_index() % each * loads + i);
      word = shift_pair(word, part >> lane_index() / each * each, each);
    }
    return word;
  }

  // A bit for each key.
  [[nodiscard]] __device__ mask_word test_vector(uint4 vector) const {
    mask_word bits = 0;
    if constexpr (sizeof(Bits) == 1) {  // never a float, so nothing folds
      for (const unsigned four : {vector.w, vector.z, vector.y, vector.x}) {
        // The product has the four results in its top bits.
        const unsigned found =
            bytes_in_range(four, static_cast<Bits>(test.low), static_cast<Bits>(test.span));
        bits = shift_pair(found * 0x10204080U, bits, word_bits - 4);
      }
    } else {
      Bits keys[sizeof vector / sizeof(Bits)];
      memcpy(keys, &vector, sizeof vector);
#pragma unroll
      for (unsigned i = 0; i < sizeof vector / sizeof(Bits); ++i) {
        bits |= mask_word{test.contains(keys[i])} << i;
      }
    }
    return bits;
  }
};

template <class Bits>
using comparing = row_function<in_range<Bits>, const Bits>;

[[maybe_unused]] const bool comparisons_loaded =
    preload<comparing<std::uint8_t>, comparing<std::uint16_t>, comparing<std::uint32_t>,
            comparing<std::uint64_t>>();

}  // namespace

erased_callable callable_of(const selection& selector, builtin_room& room) {
  if (selector.callable) return selector.callable;
  const input& key = selector.inputs[0];
  return with_key_width(key.bytes, [&]<class Bits>(Bits /*width*/) {
    const key_test& test = *selector.comparison;
    return erase_builtin(comparing<Bits>{{{}, test}, test.inside, {key.data}}, room);
  });
}

}  // namespace keepif::detail::gpu
