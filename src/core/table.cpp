// Making a table, with every check that does not depend on the back end.
#include <keepif/table.hpp>

#include <algorithm>
#include <limits>

#include "fail.hpp"
#include "memory_map.hpp"
#include "validate.hpp"

namespace keepif {

namespace detail {
namespace {

constexpr std::int64_t max_planes = 1 << 20;

// What a table's view points into.
struct table_storage {
  table_view view;
  table_identity identity;
  std::vector<plane> planes;
  std::vector<plane> by_address;
};

class column_checker {
 public:
  column_checker(const column_shape& shape, int index, std::int64_t capacity)
      : shape_(shape), layout_(shape.layout), index_(index), capacity_(capacity) {}

  // Returns the bytes in a row.
  [[nodiscard]] std::int64_t check() const {
    if (layout_.elements_per_row < 1) {
      refuse(text("has {} elements a row", layout_.elements_per_row), "it needs at least one");
    }
    if (layout_.elements_per_row > max_row_bytes / shape_.element_bytes) {
      refuse(text("has rows of more than {} bytes, which is the limit", max_row_bytes));
    }
    check_length(elements_needed());
    if (shape_.data == nullptr && capacity_ > 0) {
      refuse(text("is a null pointer but the table's capacity is {}", capacity_));
    }
    return layout_.elements_per_row * shape_.element_bytes;
  }

 private:
  [[noreturn]] void refuse(const std::string& problem, const std::string& remedy = {},
                           std::int64_t needed = 0, std::int64_t held = 0,
                           errc code = errc::invalid_argument) const {
    fail({.code = code,
          .problem = "{0} " + problem,
          .remedy = remedy,
          .columns = {index_, -1},
          .needed = needed,
          .capacity = held});
  }

  [[nodiscard]] std::int64_t elements_needed() const {
    if (layout_.planes < 1 || layout_.planes > max_planes) {
      refuse(text("has {} planes", layout_.planes), text("it needs from 1 to {}", max_planes));
    }
    if (layout_.planes > 1 && layout_.pitch < capacity_) {
      refuse(text("has planes {} elements apart but the table's capacity is {}, so they "
                  "overlap",
                  layout_.pitch, capacity_),
             {}, 0, 0, errc::overlap);
    }
    __extension__ using wide = unsigned __int128;
    const wide elements = (static_cast<wide>(layout_.planes - 1) * layout_.pitch + capacity_) *
                          layout_.elements_per_row;
    if (elements * shape_.element_bytes > std::numeric_limits<std::int64_t>::max()) {
      refuse("is larger than the address space");
    }
    return static_cast<std::int64_t>(elements);
  }

  void check_length(std::int64_t needed) const {
    const std::int64_t length = shape_.length;
    const std::int64_t per_row = layout_.elements_per_row;
    if (length == unknown_length || length == needed) return;
    if (layout_.pitch != 0) {
      if (length > needed) return;
      refuse(text("holds {} elements but its planes need {}", length, needed), {}, needed, length);
    }
    const std::string held = length % per_row == 0
                                 ? text("{} rows", length / per_row)
                                 : text("{} elements, {} to a row,", length, per_row);
    refuse(text("holds {} but the table's capacity is {}", held, capacity_),
           length < needed ? "grow the array or lower the capacity"
                           : "raise the capacity, or pass a pointer to use a part",
           capacity_, length / per_row);
  }

  const column_shape& shape_;
  const row_layout& layout_;
  int index_;
  std::int64_t capacity_;
};

void add_column(table_storage& t, const column_shape& shape, int index) {
  const std::int64_t capacity = t.view.capacity();
  const std::int64_t bytes = column_checker(shape, index, capacity).check();
  for (std::int64_t i = 0; i < shape.layout.planes; ++i) {
    char* data =
        capacity > 0 ? static_cast<char*>(shape.data) + i * shape.layout.pitch * bytes : nullptr;
    t.planes.push_back({data, bytes, index, static_cast<int>(shape.layout.planes - i)});
    t.view.row_bytes += bytes;
  }
}

void check_disjoint(const table_view& t) {
  const auto planes = t.identity->by_address;
  for (std::size_t i = 1; i < planes.size(); ++i) {
    const plane& a = planes[i - 1];
    const plane& b = planes[i];
    if (!region_of(t, a).overlaps(region_of(t, b))) continue;
    const bool same = a.data == b.data;
    fail({.code = errc::overlap,
          .why = same ? reason::general : reason::columns_overlap,
          .problem = same ? "{0} and {1} are the same array" : "{0} and {1} overlap",
          .remedy = same ? "list each array once" : "check their row sizes and the capacity",
          .columns = {std::min(a.column, b.column), std::max(a.column, b.column)}});
  }
  if (const plane* p = overlapping(t, count_region(t))) {
    fail({.code = errc::overlap,
          .problem = "the count lies inside {0}",
          .columns = {p->column, -1}});
  }
}

}  // namespace
}  // namespace detail

table::table(std::int64_t capacity, const detail::integers& count,
             std::span<const column> columns) {
  using detail::plane;
  if (capacity < 0 || capacity > max_capacity) {
    throw error(errc::invalid_argument,
                detail::text("the capacity is {} but must be from 0 to {}", capacity, max_capacity),
                capacity, max_capacity);
  }
  detail::check_integers(count, "the count", capacity);

  static std::atomic<std::uint64_t> tables_made{0};
  const auto t = std::make_shared<detail::table_storage>();
  t->view.size = {count, capacity};
  t->planes.reserve(columns.size());
  for (int index = 0; const column& each : columns) detail::add_column(*t, each.shape(), index++);
  std::ranges::stable_sort(t->planes, std::greater(), &plane::bytes);
  t->by_address = t->planes;
  std::ranges::sort(t->by_address, {}, &plane::data);
  t->identity.by_address = t->by_address;
  t->identity.columns = columns.size();
  t->identity.serial = ++tables_made;
  t->view.planes = t->planes;
  t->view.identity = &t->identity;
  detail::check_disjoint(t->view);
  view_ = {t, &t->view};
}

}  // namespace keepif
