// A keepif_table on arrays that the package has exported, and the arguments that must fit it.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "array.hpp"

namespace keepif::python {

struct selector {
  keepif_selector value;
  array read;  // it may be a mask that nothing else holds
};

// A column's row_bytes and planes.
using column_shape = std::pair<std::int64_t, std::int64_t>;

class table {
 public:
  table(const nb::list& exported, const std::vector<std::string>& names, nb::handle count);
  // The memory of a table of at most one row, cut into other planes. There is a shape for each
  // array.
  table(const table& original, const std::vector<column_shape>& shapes);

  [[nodiscard]] keepif_table* get() const { return handle_.get(); }
  void check(keepif_status status) const {
    if (status != KEEPIF_OK) raise_last_failure(names_);
  }

  [[nodiscard]] int flags(bool for_partition) const;
  [[nodiscard]] std::size_t required_bytes(bool for_partition) const;
  [[nodiscard]] std::vector<column_shape> shapes() const;

  // These take an array that the caller keeps alive, or None.
  [[nodiscard]] keepif_integers vector(nb::handle exported, const char* name) const;
  [[nodiscard]] keepif_integers scalar(nb::handle exported, const char* name) const;
  [[nodiscard]] keepif_options options(std::int64_t first_row, nb::handle first_row_at,
                                       nb::handle old_to_new, nb::handle new_to_old,
                                       nb::handle new_count) const;

  [[nodiscard]] selector by_bare_mask(nb::handle exported) const;
  [[nodiscard]] selector by_mask(nb::handle exported, bool keep) const;
  // Empty if threshold_for does not take `a` and `b`.
  [[nodiscard]] std::optional<selector> by_key(nb::handle exported, int relation, nb::handle a,
                                               nb::handle b, bool keep, bool external) const;
  // For a key that the library will not see, because the framework makes a mask from it.
  void require_moving_key(nb::handle exported) const;

  std::int64_t capacity = 0;
  std::int64_t widest = 0;
  int place = on_cpu;
  std::vector<std::vector<int>> orders;  // for each array; see array::as_column

 private:
  void create();
  [[nodiscard]] array checked_vector(array given) const;
  // Whether each element of `key` is a part of the row that it decides.
  [[nodiscard]] bool moves_with_rows(const array& key) const;

  std::vector<array> held_;             // the arrays, and then the count
  std::vector<keepif_column> columns_;  // for each array, even one whose rows are empty
  nb::list names_;                      // of those whose rows are not, which the library is given
  std::unique_ptr<keepif_table, void (*)(keepif_table*)> handle_{nullptr, keepif_table_destroy};
};

void bind_table(nb::module_& module);

}  // namespace keepif::python
