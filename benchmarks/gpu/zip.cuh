// A table as one iterator over tuples, for the shapes that are written out as types.
#pragma once

#include <thrust/iterator/zip_iterator.h>
#include <cuda/std/tuple>

#include <type_traits>
#include <utility>

#include "table.cuh"

namespace bench {

template <class... Types>
struct row_of {
  static bool fits(const shape& columns) {
    return columns.widths == std::vector<int>{sizeof(Types)...} &&
           columns.all_planes() == sizeof...(Types);
  }

  static auto rows(const column_set& set) { return zip(set, std::index_sequence_for<Types...>{}); }

  // One column stays a plain pointer, for which CUB is tuned.
  template <std::size_t... I>
  static auto zip(const column_set& set, std::index_sequence<I...> /*each*/) {
    if constexpr (sizeof...(Types) == 1) {
      return (reinterpret_cast<Types*>(set.data[I]), ...);
    } else {
      return thrust::make_zip_iterator(reinterpret_cast<Types*>(set.data[I])...);
    }
  }
};

template <class T>
using eight = row_of<T, T, T, T, T, T, T, T>;

template <bool Kept>
struct row_is {
  template <class Row>
  __device__ bool operator()(const Row& row) const {
    if constexpr (std::is_arithmetic_v<Row>) {
      return (row > 0) == Kept;
    } else {
      return (cuda::std::get<0>(row) > 0) == Kept;
    }
  }
};

}  // namespace bench
