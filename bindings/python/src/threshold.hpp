// Python's numbers as the thresholds of keepif_compare.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include <keepif/keepif.h>

namespace keepif::python {

namespace nb = nanobind;

// A number that is compared with a key as it is, with no rounding. Python knows it as Exact.
struct threshold {
  template <class Number>
  threshold(Number value, keepif_type its_type);

  alignas(8) unsigned char bytes[8]{};
  keepif_type type;
};

// Takes an Exact, and those of Python's own numbers on which all the frameworks agree: a float or a
// small integer is rounded to a float key's type, and an integer key takes an integer in its range.
std::optional<threshold> threshold_for(keepif_type key, nb::handle value);

void bind_threshold(nb::module_& module);

}  // namespace keepif::python
