// Arrays that arrive through DLPack, as the C interface takes them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <string>
#include <vector>

#include "errors.hpp"

namespace keepif::python {

inline constexpr int on_cpu = -1;

// It keeps the memory alive. `name` is for messages, and must outlive the checks.
class array {
 public:
  array(nb::handle exported, const char* name);

  [[nodiscard]] void* data() const { return const_cast<void*>(view_.data()); }
  [[nodiscard]] std::int64_t rows() const { return static_cast<std::int64_t>(view_.shape(0)); }
  // on_cpu, or the GPU's ordinal.
  [[nodiscard]] int place() const;
  [[nodiscard]] keepif_type type() const;
  [[nodiscard]] bool holds_bool() const { return view_.dtype() == nb::dtype<bool>(); }
  [[nodiscard]] std::int64_t item_bytes() const {
    return (view_.dtype().bits * view_.dtype().lanes + 7) / 8;
  }

  // Its row_bytes is 0 if the rows are empty. `order` receives the axes within a row, from the
  // fastest to the slowest.
  keepif_column as_column(std::vector<int>& order) const;

  void require_place(int wanted) const;
  void require_rows(std::int64_t wanted) const;
  // One number for each of `wanted` rows, with no gaps.
  void require_vector(std::int64_t wanted) const;
  void require_scalar() const;

 private:
  [[noreturn]] void refuse(const std::string& problem,
                           keepif_status status = KEEPIF_INVALID_ARGUMENT) const;

  nb::ndarray<nb::ro> view_;
  const char* name_;
};

}  // namespace keepif::python
