// Checks a view's extents and strides against the layout that it is used with.
#include <algorithm>
#include <array>
#include <span>

#include <keepif/detail/strides.hpp>

#include "fail.hpp"

namespace keepif::detail {

namespace {

struct axis {
  std::int64_t extent;
  std::int64_t stride;
  int position;  // in the view's own order
};

// The number of elements in the axes if, from the fastest on, they are `step` apart; otherwise 0.
std::int64_t evenly_spaced(std::span<const axis> axes, std::int64_t step) {
  std::int64_t elements = 1;
  for (const axis& each : axes) {
    if (each.stride != step * elements) return 0;
    elements *= each.extent;
  }
  return elements;
}

// `axes` have more than one element each, and are sorted by stride.
bool has_layout(std::span<const axis> axes, const row_layout& layout) {
  // A flat array holds whatever the caller says.
  if (axes.size() <= 1) return evenly_spaced(axes, 1) != 0;
  if (layout.planes > 1) {
    return axes[0].stride == 1 && evenly_spaced(axes.subspan(1), layout.pitch) == layout.planes &&
           (axes[0].position == 0 || axes[0].extent != layout.planes);
  }
  // Rows may run along the view's last axis, as in a 3 x N matrix stored by columns. If the first
  // axis is as long, it is more likely that the caller meant that one.
  const axis& rows = axes.back();
  const auto first = std::ranges::min(axes, {}, &axis::position);
  const std::int64_t all = evenly_spaced(axes, 1);
  return all == layout.elements_per_row ||
         (all == rows.extent * layout.elements_per_row &&
          (first.position == rows.position || first.extent != rows.extent));
}

std::string listed(std::span<const std::int64_t> values) {
  std::string list;
  for (const std::int64_t value : values) list += text("{}{}", list.empty() ? "" : ", ", value);
  return list;
}

}  // namespace

std::int64_t check_view(const view_shape& view, const row_layout& layout) {
  if (view.size == 0) return 0;
  std::array<axis, view_shape::max_rank> storage{};
  std::size_t used = 0;
  std::int64_t elements = 1;
  std::int64_t span = 1;
  for (int i = 0; i < view.rank; ++i) {
    if (view.extents[i] > 1) storage[used++] = {view.extents[i], view.strides[i], i};
    elements *= view.extents[i];
    span += (view.extents[i] - 1) * view.strides[i];
  }
  const auto axes = std::span(storage).first(used);
  // GCC 13 warns wrongly of `sort` on so short an array.
  std::ranges::partial_sort(axes, axes.end(), {}, &axis::stride);
  if (elements == view.size && has_layout(axes, layout)) return span;

  const auto rank = static_cast<std::size_t>(view.rank);
  const std::string wanted = layout.planes > 1
                                 ? text("{} planes, {} elements apart", layout.planes, layout.pitch)
                                 : text("adjacent rows of {} element{}", layout.elements_per_row,
                                        layout.elements_per_row == 1 ? "" : "s");
  fail({.code = errc::invalid_argument,
        .problem =
            text("a view of {} elements with the extents [{}] and the strides [{}] "
                 "does not hold {}",
                 view.size, listed({view.extents, rank}), listed({view.strides, rank}), wanted),
        .remedy = "pass the whole array that it is a view of, with column::rows if the elements "
                  "of a row are adjacent, or column::planes if each has an array of its own"});
}

void refuse_scattered_view() {
  fail(
      {.code = errc::invalid_argument,
       .problem = "the elements of a view are not adjacent in memory",
       .remedy = "pass the whole array that it is a view of, with column::rows or column::planes"});
}

}  // namespace keepif::detail
