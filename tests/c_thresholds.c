#include "c_thresholds.h"

keepif_selector c_greater_by_float(const double* key, float threshold) {
  return keepif_keep_if(key, KEEPIF_FLOAT64, KEEPIF_GREATER, &threshold, NULL);
}

keepif_selector c_greater_by_untyped(const double* key, const void* threshold) {
  return keepif_keep_if(key, KEEPIF_FLOAT64, KEEPIF_GREATER, threshold, NULL);
}
