// Copies between arrays that do not overlap.
#pragma once

#include <keepif/detail/cuda/tile.cuh>

#include "kernels.hpp"

namespace keepif::detail::gpu {

// In the largest word to which both ends can be aligned.
__device__ inline void copy_bytes(team crew, char* to, const char* from, int bytes) {
  const ragged cut(to, bytes);
  if (cut.tail > cut.head) {
    with_word(skew(to) ^ skew(from), [&](auto word) {
      using Word = decltype(word);
      gather_words(crew, reinterpret_cast<Word*>(to + cut.head),
                   reinterpret_cast<const Word*>(from + cut.head),
                   static_cast<int>((cut.tail - cut.head) / sizeof(Word)), [](int i) { return i; });
    });
  }
  cut.for_each_end_byte(crew, [&](int i) { to[i] = from[i]; });
}

// Copies `rows` of each strip in `range` from source(strip) to target(strip).
template <class Source, class Target>
__device__ void copy_tile(const strip_list& strips, strip_range range, int rows, Source source,
                          Target target) {
  stage(strips, range.first, range.last).for_each_strip([&](team crew, int s) {
    const view from = source(s);
    const view to = target(s);
    const int bytes = strips.bytes(s);
    if (static_cast<int>(from.pitch | to.pitch) == bytes) {
      copy_bytes(crew, to.data, from.data, rows * bytes);
    } else {
      copy_rows(
          crew, rows, bytes, from.alignment() | to.alignment(), [&](int i) { return from.row(i); },
          [&](int i) { return to.row(i); });
    }
  });
}

}  // namespace keepif::detail::gpu
