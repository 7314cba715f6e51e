// Reads the extents and strides that a view reports, so that the library can check its layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <keepif/detail/macros.hpp>

namespace keepif::detail {

// How the caller says that an array's elements lie.
struct row_layout {
  std::int64_t elements_per_row = 1;
  std::int64_t planes = 1;
  std::int64_t pitch = 0;  // between planes, in elements
};

// How a view says that they do.
struct view_shape {
  static constexpr int max_rank = 8;

  std::int64_t size;
  int rank = 0;
  std::int64_t extents[max_rank]{};
  std::int64_t strides[max_rank]{};  // in elements

  void add_axis(auto extent, auto stride) {
    if (rank == max_rank) return;  // the extents then fall short of the size, which is refused
    extents[rank] = static_cast<std::int64_t>(extent);
    strides[rank++] = static_cast<std::int64_t>(stride);
  }
};

// Throws unless the view has the layout. Returns the elements from its first to its last.
KEEPIF_API std::int64_t check_view(const view_shape& view, const row_layout& layout);
[[noreturn]] KEEPIF_API void refuse_scattered_view();

// Eigen's way, that of Kokkos and Cabana, and that of xtensor and Boost.MultiArray.
template <class View>
concept has_matrix_strides = requires(View& view) { view.rowStride() + view.colStride(); };
template <class View>
concept has_axis_strides = requires(View& view) { view.stride(0); };
template <class View>
concept has_stride_list = requires(View& view) { view.strides()[0] + view.shape()[0]; };
template <class View>
concept has_one_stride = requires(View& view) { view.stride(); };

template <class View>
concept reports_strides = has_matrix_strides<View> || has_axis_strides<View> ||
                          has_stride_list<View> || has_one_stride<View>;

template <class View>
int rank_of(View& view) {
  if constexpr (requires { view.rank(); }) {
    return static_cast<int>(view.rank());
  } else if constexpr (requires { static_cast<int>(View::rank); }) {
    return static_cast<int>(View::rank);
  } else if constexpr (requires { view.ndim(); }) {
    return static_cast<int>(view.ndim());
  } else if constexpr (requires { view.num_dimensions(); }) {
    return static_cast<int>(view.num_dimensions());
  } else if constexpr (requires { std::size(view.shape()); }) {
    return static_cast<int>(std::size(view.shape()));
  } else {
    return 1;
  }
}

template <class View>
auto extent_of(View& view, [[maybe_unused]] int axis) {
  if constexpr (requires { view.extent(axis); }) {
    return view.extent(axis);
  } else if constexpr (requires { view.shape(axis); }) {
    return view.shape(axis);
  } else if constexpr (requires { view.shape()[axis]; }) {
    return view.shape()[axis];
  } else {
    return view.size();
  }
}

template <reports_strides View>
view_shape shape_of(View& view) {
  view_shape shape{static_cast<std::int64_t>(view.size())};
  if constexpr (requires { view.num_elements(); }) {
    shape.size = static_cast<std::int64_t>(view.num_elements());
  }
  if constexpr (has_matrix_strides<View>) {
    shape.add_axis(view.rows(), view.rowStride());
    shape.add_axis(view.cols(), view.colStride());
  } else if constexpr (has_axis_strides<View>) {
    for (int i = 0; i < rank_of(view); ++i) shape.add_axis(extent_of(view, i), view.stride(i));
  } else if constexpr (has_stride_list<View>) {
    for (int i = 0; i < rank_of(view); ++i) shape.add_axis(extent_of(view, i), view.strides()[i]);
  } else {
    shape.add_axis(view.size(), view.stride());
  }
  return shape;
}

}  // namespace keepif::detail
