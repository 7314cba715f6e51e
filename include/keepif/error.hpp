#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <keepif/detail/macros.hpp>

namespace keepif {

/// Why a call failed.
enum class errc : std::uint8_t {
  invalid_argument = 1,  ///< null, misaligned, of the wrong length, or past a limit
  overlap,               ///< two arrays that must be distinct share memory
  wrong_memory_space,    ///< host memory given to the GPU, or the reverse
  wrong_device,          ///< memory or a workspace that belongs to another GPU
  workspace_too_small,   ///< the workspace was sized for a smaller job
  table_mismatch,        ///< two tables whose columns must correspond do not
  bad_count,             ///< a count below zero or above the capacity
  bad_first_row,         ///< a first row below zero or above the count
  bad_label,             ///< a label that names no outbox
  overflow,              ///< an outbox or table has no room for the rows sent to it
  out_of_memory,         ///< the workspace could not be allocated
  no_device,             ///< no usable GPU, or a build without CUDA
  cuda_failure,          ///< any other failed CUDA call
};

/// The one exception type. When it is thrown, no row has been lost.
class KEEPIF_API error : public std::runtime_error {
 public:
  error(errc code, const std::string& message, std::int64_t needed = 0, std::int64_t capacity = 0)
      : std::runtime_error("keepif: " + message),
        code_(code),
        needed_(needed),
        capacity_(capacity) {}

  [[nodiscard]] errc code() const noexcept { return code_; }
  /// The size asked for, or the value that was out of range; 0 where neither applies.
  [[nodiscard]] std::int64_t needed() const noexcept { return needed_; }
  /// The size that was available, or the bound that `needed()` broke.
  [[nodiscard]] std::int64_t capacity() const noexcept { return capacity_; }

 private:
  errc code_;
  std::int64_t needed_;
  std::int64_t capacity_;
};

}  // namespace keepif
