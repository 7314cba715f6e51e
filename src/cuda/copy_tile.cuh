// Copies between arrays that do not overlap.
#pragma once

#include <keepif/detail/cuda/tile/tile.cuh>

namespace keepif::detail::gpu {

// Copies `rows` of each strip in `range` from source(strip) to target(strip).
template <bool Wide, class Source, class Target>
__device__ void copy_tile(const strip_list& strips, strip_range range, int rows, Source source,
                          Target target) {
  stage(strips, range.first, range.last).for_each_strip([&](team workers, int s) {
    const view from = source(s);
    const view to = target(s);
    const int bytes = strips.bytes(s);
    if (!Wide || static_cast<int>(from.pitch | to.pitch) == bytes) {
      copy_bytes<bytes_to::global>(workers, to.data, from.data, rows * bytes);
    } else {
      copy_rows(
          workers, rows, bytes, from.alignment() | to.alignment(),
          [&](int i) { return from.row(i); }, [&](int i) { return to.row(i); });
    }
  });
}

}  // namespace keepif::detail::gpu
