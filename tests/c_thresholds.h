/* Thresholds of another type than the key, as C passes them. */
#pragma once

#include <keepif/keepif.h>

keepif_selector c_greater_by_float(const double* key, float threshold);
keepif_selector c_greater_by_untyped(const double* key, const void* threshold);
