// Arrays that arrive through DLPack, as the C interface takes them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <string>
#include <vector>

#include <keepif/keepif.h>

namespace keepif::python {

namespace nb = nanobind;

inline constexpr int on_cpu = -1;

// Raises keepif.Error. `names` replace the column numbers in the message.
[[noreturn]] void raise(keepif_status status, const std::string& message,
                        nb::handle names = nb::tuple(), std::int64_t needed = 0,
                        std::int64_t capacity = 0);

// It keeps the memory alive.
class array {
 public:
  array(nb::handle exported, const char* name);

  [[nodiscard]] void* data() const { return const_cast<void*>(view_.data()); }
  [[nodiscard]] std::int64_t rows() const { return static_cast<std::int64_t>(view_.shape(0)); }
  // on_cpu, or the GPU's ordinal.
  [[nodiscard]] int place() const;
  [[nodiscard]] keepif_type type() const;

  // Its row_bytes is 0 if the rows are empty. `order` receives the axes within a row, from the
  // fastest to the slowest.
  keepif_column as_column(std::vector<int>& order) const;

  void require_place(int wanted) const;
  void require_rows(std::int64_t wanted) const;
  // One number for each of `wanted` rows, with no gaps.
  void require_vector(std::int64_t wanted) const;
  void require_scalar() const;

  // A Python number, as the bytes of this array's type.
  [[nodiscard]] std::uint64_t threshold(nb::handle value) const;

 private:
  [[noreturn]] void refuse(const std::string& problem,
                           keepif_status status = KEEPIF_INVALID_ARGUMENT) const;

  nb::ndarray<nb::ro> view_;
  const char* name_;
};

}  // namespace keepif::python
