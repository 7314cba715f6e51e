#include "array.hpp"

#include <algorithm>
#include <bit>
#include <format>

namespace keepif::python {

array::array(nb::handle exported, const char* name) : name_(name) {
  if (!nb::try_cast(exported, view_, false))
    refuse("has a dtype or strides that DLPack cannot describe");
}

void array::refuse(const std::string& problem, keepif_status status) const {
  python::refuse(std::format("{} {}", name_, problem), status);
}

int array::place() const {
  const int kind = view_.device_type();
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value) return on_cpu;
  if (kind != nb::device::cuda::value && kind != nb::device::cuda_managed::value) {
    refuse("is neither on the CPU nor on a CUDA GPU", KEEPIF_WRONG_MEMORY_SPACE);
  }
  return view_.device_id();
}

keepif_type array::type() const {
  using code = nb::dlpack::dtype_code;
  const nb::dlpack::dtype found = view_.dtype();
  const auto is = [&](code kind) { return found.code == static_cast<int>(kind); };
  const int size = std::countr_zero(found.bits) - 3;
  if (found.lanes == 1 && size >= 0 && size <= 3) {
    if (is(code::Int)) return static_cast<keepif_type>(KEEPIF_INT8 + size);
    if (is(code::UInt) || is(code::Bool)) return static_cast<keepif_type>(KEEPIF_UINT8 + size);
    if (is(code::Float) && size >= 2) return static_cast<keepif_type>(KEEPIF_FLOAT32 + size - 2);
  }
  refuse("must hold bool, integers, float32 or float64; make a mask from any other key");
}

keepif_column array::as_column(std::vector<int>& order) const {
  const std::int64_t item = item_bytes();
  const auto length = [&](int axis) { return static_cast<std::int64_t>(view_.shape(axis)); };
  std::int64_t elements = 1;
  for (int axis = static_cast<int>(view_.ndim()) - 1; axis > 0; --axis) {
    if (length(axis) > 1) order.push_back(axis);
    elements *= length(axis);
  }
  if (view_.size() == 0)
    return {.data = nullptr, .row_bytes = elements * item, .planes = 1, .pitch = 0};
  std::ranges::stable_sort(order, {}, [&](int axis) { return view_.stride(axis); });

  // The fastest axes make up a row. Any others must together step from plane to plane.
  std::size_t i = 0;
  std::int64_t row = 1;
  while (i < order.size() && view_.stride(order[i]) == row) row *= length(order[i++]);
  const std::int64_t pitch = i < order.size() ? view_.stride(order[i]) : 0;
  std::int64_t planes = 1;
  while (i < order.size() && view_.stride(order[i]) == pitch * planes) planes *= length(order[i++]);
  const bool adjacent = rows() == 1 || view_.stride(0) == row;
  if (!adjacent || i < order.size() || pitch % row != 0 || (planes > 1 && pitch < rows() * row)) {
    refuse(
        "is a strided view whose rows are not adjacent in memory; pass the whole array that it "
        "is a view of, or keep the data in a contiguous array");
  }
  return {.data = data(), .row_bytes = row * item, .planes = planes, .pitch = pitch / row};
}

void array::require_place(int wanted) const {
  if (place() == wanted) return;
  const auto name = [](int where) {
    return where == on_cpu ? "the CPU" : std::format("GPU {}", where);
  };
  refuse(std::format("is on {} but the table is on {}", name(place()), name(wanted)),
         place() == on_cpu || wanted == on_cpu ? KEEPIF_WRONG_MEMORY_SPACE : KEEPIF_WRONG_DEVICE);
}

void array::require_rows(std::int64_t wanted) const {
  if (rows() != wanted) refuse(std::format("has {} rows but the table has {}", rows(), wanted));
}

void array::require_vector(std::int64_t wanted) const {
  if (view_.ndim() == 0) refuse("has no dimensions, but needs a number for each row");
  require_rows(wanted);
  if (view_.size() != view_.shape(0)) refuse("must have one number for each row: the shape [N]");
  if (wanted > 1 && view_.stride(0) != 1) refuse("is a strided view, but must be contiguous");
}

void array::require_scalar() const {
  if (view_.size() != 1) refuse(std::format("has {} elements, but must have one", view_.size()));
}

}  // namespace keepif::python
