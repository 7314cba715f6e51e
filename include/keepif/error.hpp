#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include <keepif/detail/macros.hpp>

namespace keepif {

/// The kind of a failure.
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

namespace detail {

// The causes whose remedy depends on the caller's language. keepif.h explains each.
enum class reason : std::uint8_t {
  general,
  columns_overlap,
  key_not_a_column,
  key_inside_column,
  labels_overlap,
  unknown_label,
  no_spill_area,
  wait_in_capture,
  in_host_memory,
  in_gpu_memory,
  other_gpu_current,
  no_gpu,
  built_without_cuda,
};

// An error in parts, from which each language builds its own message.
struct diagnosis {
  errc code{};
  reason why = reason::general;
  std::string problem;   // {0} and {1} stand for the columns
  std::string remedy{};  // NOLINT(readability-redundant-member-init): it may then be left out
  std::array<std::int64_t, 2> columns{-1, -1};
  std::int64_t row = -1;
  std::int64_t needed = 0;
  std::int64_t capacity = 0;
};

}  // namespace detail

/// The one exception type. When it is thrown, no row has been lost.
class KEEPIF_API error : public std::runtime_error {
 public:
  error(errc code, const std::string& message, std::int64_t needed = 0, std::int64_t capacity = 0);
  explicit error(const detail::diagnosis& parts);

  [[nodiscard]] errc code() const noexcept { return parts_->code; }
  /// The size asked for, or the value that was out of range; 0 where neither applies.
  [[nodiscard]] std::int64_t needed() const noexcept { return parts_->needed; }
  /// The size that was available, or the bound that `needed()` broke.
  [[nodiscard]] std::int64_t capacity() const noexcept { return parts_->capacity; }
  /// The place, in its table's list, of the first column that the message names; or -1.
  [[nodiscard]] std::int64_t column() const noexcept { return parts_->columns[0]; }

  [[nodiscard]] const detail::diagnosis& parts() const noexcept { return *parts_; }

 private:
  std::shared_ptr<const detail::diagnosis> parts_;  // shared, so that copying cannot throw
};

}  // namespace keepif
