#include "threshold.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace keepif::python {

template <class Number>
threshold::threshold(Number value, keepif_type its_type) : type(its_type) {
  std::memcpy(bytes, &value, sizeof value);
}

namespace {

template <class Integer>
std::optional<threshold> as_integer(keepif_type key, nb::handle value) {
  Integer number{};
  if (!PyLong_Check(value.ptr()) || !nb::try_cast(value, number)) return {};
  return threshold(number, key);
}

// Subclasses are left out, since NumPy takes them for float64 and int64.
std::optional<double> as_double(nb::handle value) {
  if (PyFloat_CheckExact(value.ptr())) return PyFloat_AsDouble(value.ptr());
  constexpr std::int64_t limit = std::int64_t{1} << std::numeric_limits<double>::digits;
  std::int64_t whole = 0;
  const bool is_integer = PyLong_CheckExact(value.ptr()) || PyBool_Check(value.ptr());
  if (!is_integer || !nb::try_cast(value, whole) || whole < -limit || whole > limit) return {};
  return static_cast<double>(whole);
}

std::optional<threshold> as_float(keepif_type key, nb::handle value) {
  const std::optional<double> number = as_double(value);
  if (!number) return {};
  if (key == KEEPIF_FLOAT64) return threshold(*number, key);
  if (std::isfinite(*number) && std::abs(*number) > std::numeric_limits<float>::max()) return {};
  return threshold(static_cast<float>(*number), key);
}

std::optional<threshold> in_type(keepif_type key, nb::handle value) {
  switch (key) {
    case KEEPIF_INT8:
      return as_integer<std::int8_t>(key, value);
    case KEEPIF_INT16:
      return as_integer<std::int16_t>(key, value);
    case KEEPIF_INT32:
      return as_integer<std::int32_t>(key, value);
    case KEEPIF_INT64:
      return as_integer<std::int64_t>(key, value);
    case KEEPIF_UINT8:
      return as_integer<std::uint8_t>(key, value);
    case KEEPIF_UINT16:
      return as_integer<std::uint16_t>(key, value);
    case KEEPIF_UINT32:
      return as_integer<std::uint32_t>(key, value);
    case KEEPIF_UINT64:
      return as_integer<std::uint64_t>(key, value);
    default:
      return as_float(key, value);
  }
}

}  // namespace

std::optional<threshold> threshold_for(keepif_type key, nb::handle value) {
  if (const std::optional<threshold> plain = in_type(key, value)) return plain;
  if (nb::isinstance<threshold>(value)) return nb::cast<threshold>(value);
  return {};
}

void bind_threshold(nb::module_& module) {
  nb::class_<threshold>(module, "Exact")
      .def("__init__",
           [](threshold* self, std::int64_t value) { new (self) threshold(value, KEEPIF_INT64); })
      .def("__init__",
           [](threshold* self, double value) { new (self) threshold(value, KEEPIF_FLOAT64); });
}

}  // namespace keepif::python
