// Raises keepif.Error.
#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include <keepif/keepif.h>

namespace keepif::python {

namespace nb = nanobind;

// For a problem that the binding itself has found.
[[noreturn]] void refuse(const std::string& problem, keepif_status status = KEEPIF_INVALID_ARGUMENT,
                         keepif_reason reason = KEEPIF_REASON_GENERAL);

// `names` are the user's names for the columns of the table.
[[noreturn]] void raise_last_failure(nb::handle names);

// Adds the enumerations Status and Reason.
void bind_errors(nb::module_& module);

}  // namespace keepif::python
