#include "array.hpp"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstring>

#include "../../../src/fail.hpp"

namespace keepif::python {

using detail::text;

void raise(keepif_status status, const std::string& message, nb::handle names, std::int64_t needed,
           std::int64_t capacity) {
  const nb::object error = nb::module_::import_("keepif._errors")
                               .attr("from_status")(int{status}, message, names, needed, capacity);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

array::array(nb::handle exported, const char* name) : name_(name) {
  if (!nb::try_cast(exported, view_, false))
    refuse("has a dtype or strides that DLPack cannot describe");
}

void array::refuse(const std::string& problem, keepif_status status) const {
  raise(status, text(name_, ' ', problem));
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
  const int size = __builtin_ctz(found.bits) - 3;
  if (found.lanes == 1 && size >= 0 && size <= 3) {
    if (is(code::Int)) return static_cast<keepif_type>(KEEPIF_INT8 + size);
    if (is(code::UInt) || is(code::Bool)) return static_cast<keepif_type>(KEEPIF_UINT8 + size);
    if (is(code::Float) && size >= 2) return static_cast<keepif_type>(KEEPIF_FLOAT32 + size - 2);
  }
  refuse("must hold bool, integers, float32 or float64; make a mask from any other key");
}

keepif_column array::as_column(std::vector<int>& order) const {
  const std::int64_t item = (view_.dtype().bits * view_.dtype().lanes + 7) / 8;
  const auto length = [&](int axis) { return static_cast<std::int64_t>(view_.shape(axis)); };
  std::int64_t elements = 1;
  for (int axis = static_cast<int>(view_.ndim()) - 1; axis > 0; --axis) {
    if (length(axis) > 1) order.push_back(axis);
    elements *= length(axis);
  }
  if (view_.size() == 0) return {nullptr, elements * item, 0, 0};
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return view_.stride(a) < view_.stride(b); });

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
  return {data(), row * item, planes, pitch / row};
}

void array::require_place(int wanted) const {
  if (place() == wanted) return;
  const auto name = [](int where) { return where == on_cpu ? "the CPU" : text("GPU ", where); };
  refuse(text("is on ", name(place()), " but the table is on ", name(wanted)),
         place() == on_cpu || wanted == on_cpu ? KEEPIF_WRONG_MEMORY_SPACE : KEEPIF_WRONG_DEVICE);
}

void array::require_rows(std::int64_t wanted) const {
  if (rows() != wanted) refuse(text("has ", rows(), " rows but the table has ", wanted));
}

void array::require_vector(std::int64_t wanted) const {
  if (view_.ndim() == 0) refuse("has no dimensions, but needs a number for each row");
  require_rows(wanted);
  if (view_.size() != view_.shape(0)) refuse("must have one number for each row: the shape [N]");
  if (wanted > 1 && view_.stride(0) != 1) refuse("is a strided view, but must be contiguous");
}

void array::require_scalar() const {
  if (view_.size() != 1) refuse(text("has ", view_.size(), " elements, but must have one"));
}

std::uint64_t array::threshold(nb::handle value) const {
  std::uint64_t bits = 0;
  const auto convert = [&](auto number) {
    if (!nb::try_cast(value, number)) {
      refuse(text("has a dtype that cannot hold the threshold ", nb::repr(value).c_str()));
    }
    std::memcpy(&bits, &number, sizeof number);
  };
  int candidate = KEEPIF_INT8;
  const auto convert_to_one_of = [&](auto... numbers) {
    ((candidate++ == type() ? convert(numbers) : void()), ...);
  };
  convert_to_one_of(std::int8_t{}, std::int16_t{}, std::int32_t{}, std::int64_t{}, std::uint8_t{},
                    std::uint16_t{}, std::uint32_t{}, std::uint64_t{}, float{}, double{});
  return bits;
}

}  // namespace keepif::python
