#include "parcels.hpp"

#include <algorithm>
#include <limits>

#include "../fail.hpp"

namespace keepif::detail {

namespace {

// An empty table with the columns of `t`.
table empty_like(const table_data& t, std::int64_t* count) {
  std::vector<column_shape> shapes(t.columns, {nullptr, unknown_length, 0, 1, 0, 0});
  for (const plane& p : t.planes) {
    shapes[p.column].element_bytes = p.bytes;
    ++shapes[p.column].planes;
  }
  std::vector<column> columns;
  columns.reserve(shapes.size());
  for (const column_shape& shape : shapes) columns.emplace_back(shape);
  return {0, count, columns};
}

}  // namespace

parcels::parcels(site& place, const table_data& t, std::int64_t rows, int peers, int tables,
                 bool staged)
    : layout(peers), place_(place), row_bytes_(t.row_bytes) {
  const std::int64_t blocks = rows / mail::block_rows + std::min<std::int64_t>(peers, rows);
  constexpr std::int64_t most = std::numeric_limits<int>::max();
  if (blocks > most || row_bytes_ > most || blocks * row_bytes_ > std::int64_t{1} << 50) {
    fail(errc::invalid_argument, "a buffer of ", rows, " rows of ", row_bytes_,
         " bytes is more than MPI can count");
  }
  buffer_ = place.allocate(bytes_in(blocks));
  if (staged) staging_ = place.allocate_shared(bytes_in(blocks));
  counts_ = place.allocate_shared((peers + 1) * sizeof(std::int64_t));
  tables_.reserve(tables);
  for (int i = 0; i < tables; ++i) {
    tables_.push_back(empty_like(t, static_cast<std::int64_t*>(counts_.get())));
  }
}

// Making a new table would allocate. These are shared with nobody, and wherever they are aimed they
// stay within the buffer and apart, so the checks that they have passed still hold.
const table& parcels::open(int slot, int peer, bool full) {
  auto& t = const_cast<table_data&>(tables_[slot].data());
  std::int64_t* count = static_cast<std::int64_t*>(counts_.get()) + peer;
  *count = full ? layout.rows[peer] : 0;
  t.size.count.data = count;
  t.size.capacity = layout.rows[peer];
  char* next = static_cast<char*>(buffer_.get()) + bytes_in(layout.first_block[peer]);
  for (plane& p : t.planes) {
    p.data = next;
    next += p.bytes * layout.blocks[peer] * mail::block_rows;
  }
  std::copy(t.planes.begin(), t.planes.end(), t.by_address.begin());
  return tables_[slot];
}

void parcels::copy_for_mpi(CUstream_st* stream) const {
  if (staging_)
    place_.copy(staging_.get(), buffer_.get(), bytes_in(layout.first_block.back()), stream);
}

void parcels::copy_from_mpi(CUstream_st* stream) const {
  if (staging_)
    place_.copy(buffer_.get(), staging_.get(), bytes_in(layout.first_block.back()), stream);
}

}  // namespace keepif::detail
