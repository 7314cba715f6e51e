// A call whose arguments have been checked.
#pragma once

#include <span>

#include <keepif/detail/cuda/arch/stream.hpp>
#include <keepif/detail/table_view.hpp>

#include "index_maps.hpp"

namespace keepif::detail {

struct job {
  const table_view& table;
  bounds rows;
  integers new_count;
  index_maps maps;
  native_stream stream;
};

using table_list = std::span<const table_view>;

}  // namespace keepif::detail
