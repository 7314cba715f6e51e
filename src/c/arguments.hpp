// Turns the arguments of the C interface into those of the C++ one.
#pragma once

#include <keepif/keepif.h>

#include <keepif/keepif.hpp>

#include "core/fail.hpp"

namespace keepif::detail::c {

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(errc::invalid_argument, "{} is a null pointer", name);
  return *pointer;
}

// A count or an index array. It is not given if both the address and the type are zero.
integers optional_integers(const keepif_integers& array, const char* name);
integers required_integers(const keepif_integers& array, const char* name);

// A mask or labels.
input integer_input(const void* data, keepif_type type, const char* name);

comparison_selector to_selector(const keepif_selector& packed);
option_values to_options(const keepif_options* given);
workspace_request to_request(int flags);

}  // namespace keepif::detail::c
