#include <keepif/table.hpp>

#include <algorithm>
#include <limits>

#include "fail.hpp"
#include "table_data.hpp"

namespace keepif {

namespace detail {

const plane* table_data::overlapping(const region& other) const {
  // Planes are disjoint, so their ends are sorted too.
  const auto found =
      std::partition_point(by_address.begin(), by_address.end(),
                           [&](const plane& p) { return region_of(p).end <= other.begin; });
  return found != by_address.end() && region_of(*found).overlaps(other) ? &*found : nullptr;
}

void check_integers(const integers& array, const char* name, std::int64_t largest) {
  if (array.data == nullptr) fail(errc::invalid_argument, name, " is a null pointer");
  if (reinterpret_cast<std::uintptr_t>(array.data) % array.bytes != 0) {
    fail(errc::invalid_argument, name, " is not aligned to its ", +array.bytes, " bytes");
  }
  const std::int64_t limit = array.is_signed ? std::numeric_limits<std::int32_t>::max()
                                             : std::numeric_limits<std::uint32_t>::max();
  if (array.bytes == 4 && largest > limit) {
    throw error(errc::invalid_argument,
                text(name, " is 32 bits wide, too narrow for a capacity of ", largest,
                     "; use a 64-bit integer"),
                largest, limit);
  }
}

namespace {

constexpr std::int64_t max_planes = 1 << 20;

std::int64_t checked_row_bytes(const column_shape& c, int index) {
  if (c.elements_per_row < 1) {
    fail(errc::invalid_argument, "column ", index, " has ", c.elements_per_row,
         " elements a row; it needs at least one");
  }
  if (c.elements_per_row > max_row_bytes / c.element_bytes) {
    fail(errc::invalid_argument, "column ", index, " has rows of more than ", max_row_bytes,
         " bytes, which is the limit");
  }
  return c.elements_per_row * c.element_bytes;
}

void check_length(const column_shape& c, int index, std::int64_t capacity) {
  if (c.planes < 1 || c.planes > max_planes) {
    fail(errc::invalid_argument, "column ", index, " has ", c.planes,
         " planes; it needs from 1 to ", max_planes);
  }
  if (c.planes > 1 && c.pitch < capacity) {
    fail(errc::overlap, "the planes of column ", index, " are ", c.pitch,
         " elements apart but the table's capacity is ", capacity, ", so they overlap");
  }
  __extension__ using wide = unsigned __int128;
  const wide elements = (static_cast<wide>(c.planes - 1) * c.pitch + capacity) * c.elements_per_row;
  if (elements * c.element_bytes > std::numeric_limits<std::int64_t>::max()) {
    fail(errc::invalid_argument, "column ", index, " is larger than the address space");
  }
  const auto needed = static_cast<std::int64_t>(elements);
  if (c.length == unknown_length || c.length == needed) return;
  if (c.pitch != 0) {
    if (c.length > needed) return;
    throw error(
        errc::invalid_argument,
        text("column ", index, " holds ", c.length, " elements but its planes need ", needed),
        needed, c.length);
  }
  const std::string held = c.length % c.elements_per_row == 0
                               ? text(c.length / c.elements_per_row, " rows")
                               : text(c.length, " elements, ", c.elements_per_row, " to a row,");
  throw error(errc::invalid_argument,
              text("column ", index, " holds ", held, " but the table's capacity is ", capacity,
                   c.length < needed ? "; grow the array or lower the capacity"
                                     : "; raise the capacity, or pass a pointer to use a part"),
              capacity, c.length / c.elements_per_row);
}

void add_column(table_data& t, const column_shape& c, int index) {
  const std::int64_t bytes = checked_row_bytes(c, index);
  check_length(c, index, t.capacity());
  if (c.data == nullptr && t.capacity() > 0) {
    fail(errc::invalid_argument, "column ", index,
         " is a null pointer but the table's capacity is ", t.capacity());
  }
  for (std::int64_t i = 0; i < c.planes; ++i) {
    char* data = t.capacity() > 0 ? static_cast<char*>(c.data) + i * c.pitch * bytes : nullptr;
    t.planes.push_back({data, bytes, index});
    t.row_bytes += bytes;
  }
}

void check_disjoint(const table_data& t) {
  for (std::size_t i = 1; i < t.by_address.size(); ++i) {
    const plane& a = t.by_address[i - 1];
    const plane& b = t.by_address[i];
    if (!t.region_of(a).overlaps(t.region_of(b))) continue;
    const auto [first, second] = std::minmax(a.column, b.column);
    fail(errc::overlap, "columns ", first, " and ", second,
         a.data == b.data ? " are the same array; list each array once"
                          : " overlap; check their row sizes and the capacity");
  }
  if (const plane* p = t.overlapping(t.count_region())) {
    fail(errc::overlap, "the count lies inside column ", p->column);
  }
}

}  // namespace
}  // namespace detail

table::table(std::int64_t capacity, const detail::integers& count, const column* columns,
             std::size_t column_count) {
  using detail::plane;
  if (capacity < 0 || capacity > max_capacity) {
    throw error(errc::invalid_argument,
                detail::text("the capacity is ", capacity, " but must be from 0 to ", max_capacity),
                capacity, max_capacity);
  }
  detail::check_integers(count, "the count", capacity);

  static std::atomic<std::uint64_t> tables_made{0};
  auto t = std::make_shared<detail::table_data>();
  t->size = {count, capacity};
  t->columns = column_count;
  t->serial = ++tables_made;
  t->planes.reserve(column_count);
  for (std::size_t i = 0; i < column_count; ++i) {
    detail::add_column(*t, columns[i].shape(), static_cast<int>(i));
  }
  std::stable_sort(t->planes.begin(), t->planes.end(),
                   [](const plane& a, const plane& b) { return a.bytes > b.bytes; });
  t->by_address = t->planes;
  std::sort(t->by_address.begin(), t->by_address.end(),
            [](const plane& a, const plane& b) { return std::less<>()(a.data, b.data); });
  detail::check_disjoint(*t);
  data_ = std::move(t);
}

std::int64_t table::capacity() const noexcept { return data_->capacity(); }

std::int64_t table::row_bytes() const noexcept { return data_->row_bytes; }

}  // namespace keepif
