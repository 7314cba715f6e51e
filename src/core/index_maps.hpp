#pragma once

#include <cstdint>

#include <keepif/detail/integers.hpp>
#include <keepif/detail/macros.hpp>

namespace keepif::detail {

// How a verb orders the rows.
enum class arrangement : std::uint8_t { stable, unordered, partitioned };

struct index_maps {
  integers old_to_new;
  integers new_to_old;

  [[nodiscard]] bool any() const { return old_to_new.given() || new_to_old.given(); }

  // `to` is -1 for a row that left.
  KEEPIF_HOST_DEVICE void record(std::int64_t row, std::int64_t to) const {
    if (old_to_new.given()) old_to_new.set(row, to);
    if (new_to_old.given() && to >= 0) new_to_old.set(to, row);
  }
};

}  // namespace keepif::detail
