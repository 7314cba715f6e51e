#include "model.hpp"

#include <algorithm>

#include "memory.hpp"

namespace testing_keepif {

namespace {

std::vector<char> noise(std::size_t bytes, std::uint64_t seed) {
  std::vector<char> image(bytes + 8);
  for (std::size_t at = 0; at < bytes; at += 8) {
    std::uint64_t x = seed += 0x9e3779b97f4a7c15;  // splitmix64
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    std::memcpy(&image[at], &x, 8);
  }
  image.resize(bytes);
  return image;
}

}  // namespace

table_spec random_spec(const std::vector<int>& first_widths, std::int64_t max_bytes,
                       std::mt19937_64& random) {
  const auto below = [&](std::int64_t limit) {
    return static_cast<std::int64_t>(random() % limit);
  };
  const auto one_in = [&](int n) { return below(n) == 0; };
  const int widths[] = {1, 1, 2, 3, 4, 4, 4, 6, 8, 8, 12, 16, 24, 32, 44, 100, 180, 701, 2000};
  const bool aligned = one_in(2);
  const auto offset = [&](int unit) { return aligned ? 0 : static_cast<int>(unit * below(40)); };
  table_spec spec{{}, 0, 0, one_in(2) ? 4 : 8, one_in(4) ? 0 : 256};
  for (const int bytes : first_widths) spec.columns.push_back({bytes, offset(bytes)});
  const bool few = !one_in(20);
  for (std::int64_t more = few ? below(7) : 70; more > 0; --more) {
    const int usual = widths[below(one_in(3) ? std::size(widths) : 10)];
    // A few columns have so many planes or slices that a band of them is repeated.
    const int bytes = few && one_in(30) ? static_cast<int>(1 + below(100'000)) : usual;
    const int planes = few && bytes <= 8 && one_in(15) ? static_cast<int>(2 + below(300))
                       : bytes == 4 && one_in(3)       ? 3
                                                       : 1;
    spec.columns.push_back({bytes, offset(planes == 1 && one_in(6) ? 1 : bytes & -bytes), planes});
  }
  std::int64_t row_bytes = 0;
  for (const column_spec& c : spec.columns) row_bytes += std::int64_t{c.bytes} * c.planes;
  spec.capacity = 1 + below(1 + (max_bytes / row_bytes >> (one_in(2) ? 0 : below(14))));
  return spec;
}

model_table::model_table(bool gpu, table_spec spec, std::uint64_t seed)
    : gpu_(gpu), spec_(std::move(spec)), count_(allocate(gpu, spec_.count_bytes)) {
  std::vector<keepif::column> columns;
  for (const column_spec& c : spec_.columns) {
    const int i = static_cast<int>(buffers_.size());
    const std::size_t bytes = start(i, c.planes - 1, spec_.capacity) + spec_.guard_bytes;
    buffers_.push_back({allocate(gpu, bytes), noise(bytes, (seed * 1000 + i) << 40)});
    copy(gpu, buffers_[i].memory.get(), buffers_[i].image.data(), bytes);
    columns.emplace_back(
        keepif::detail::column_shape{column<char>(i),
                                     keepif::detail::unknown_length,
                                     1,
                                     {c.bytes, c.planes, c.planes > 1 ? pitch() : 0}});
  }
  set_count(spec_.count);
  if (spec_.count_bytes == 8) {
    table_ = std::make_shared<keepif::table>(spec_.capacity,
                                             static_cast<std::int64_t*>(count_.get()), columns);
  } else {
    table_ = std::make_shared<keepif::table>(spec_.capacity,
                                             static_cast<std::int32_t*>(count_.get()), columns);
  }
}

std::int64_t model_table::start(int column, int plane, std::int64_t row) const {
  const column_spec& c = spec_.columns[column];
  return spec_.guard_bytes + c.offset + (plane * pitch() + row) * c.bytes;
}

void model_table::set_count(std::int64_t count) {
  spec_.count = count;
  copy(gpu_, count_.get(), &count, spec_.count_bytes);
}

void model_table::set_bytes(int number, const void* values, std::size_t bytes) {
  copy(false, expected<char>(number), values, bytes);
  copy(gpu_, column<char>(number), values, bytes);
}

void model_table::copy_rows(const model_table& source, const rows& which, std::int64_t to) {
  std::vector<char> gathered;
  for (int c = 0; c < static_cast<int>(buffers_.size()); ++c) {
    const std::size_t bytes = spec_.columns[c].bytes;
    gathered.resize(which.size() * bytes);
    for (int plane = 0; plane < spec_.columns[c].planes; ++plane) {
      const char* from = source.buffers_[c].image.data() + source.start(c, plane);
      for (std::size_t j = 0; j < which.size(); ++j) {
        std::memcpy(&gathered[j * bytes], from + which[j] * bytes, bytes);
      }
      std::ranges::copy(gathered, buffers_[c].image.begin() + start(c, plane, to));
    }
  }
}

void model_table::expect_rows(const rows& order, std::int64_t new_count) {
  copy_rows(*this, order, 0);
  unspecified_from_ = static_cast<std::int64_t>(order.size());
  unspecified_to_ = spec_.count;
  spec_.count = new_count;
}

void model_table::expect_appended(const model_table& source, const rows& which) {
  copy_rows(source, which, spec_.count);
  spec_.count += static_cast<std::int64_t>(which.size());
}

void model_table::expect_only(const model_table& source, const rows& which, std::int64_t reach) {
  spec_.count = 0;
  expect_appended(source, which);
  unspecified_from_ = spec_.count;
  unspecified_to_ = reach;
}

testing::AssertionResult model_table::matches() {
  std::int64_t count = 0;
  copy(gpu_, &count, count_.get(), spec_.count_bytes);
  if (spec_.count_bytes == 4) count = static_cast<std::int32_t>(count);
  if (count != spec_.count) {
    return testing::AssertionFailure() << "the count is " << count << ", not " << spec_.count;
  }
  for (int c = 0; c < static_cast<int>(buffers_.size()); ++c) {
    std::vector<char>& image = buffers_[c].image;
    std::vector<char> actual(image.size());
    copy(gpu_, actual.data(), buffers_[c].memory.get(), actual.size());
    for (int plane = 0; plane < spec_.columns[c].planes; ++plane) {
      const std::int64_t from = start(c, plane, unspecified_from_);
      std::copy(actual.begin() + from, actual.begin() + start(c, plane, unspecified_to_),
                image.begin() + from);
    }
    if (image == actual) continue;
    const auto at = std::mismatch(image.begin(), image.end(), actual.begin()).first - image.begin();
    return testing::AssertionFailure()
           << "column " << c << " (" << spec_.columns[c].bytes << " bytes a row) differs in row "
           << (at - start(c)) / spec_.columns[c].bytes << "; the count is " << count;
  }
  unspecified_from_ = unspecified_to_ = 0;
  return testing::AssertionSuccess();
}

decided::decided(const std::vector<std::uint8_t>& keep, std::int64_t count)
    : kept(iota<std::int64_t>(count)) {
  const auto end =
      std::ranges::stable_partition(kept, [&](std::int64_t i) { return keep[i] != 0; }).begin();
  dropped.assign(end, kept.end());
  kept.erase(end, kept.end());
}

rows decided::partitioned() const {
  rows order = kept;
  order.insert(order.end(), dropped.begin(), dropped.end());
  return order;
}

rows decided::unordered() const {
  rows order = iota<std::int64_t>(new_count());
  auto hole = dropped.begin();
  for (const std::int64_t row : kept) {
    if (row >= new_count()) order[*hole++] = row;
  }
  return order;
}

std::vector<std::uint8_t> random_flags(std::int64_t size, std::mt19937_64& random) {
  const std::uint64_t dropped_in_10000[] = {0, 3, 100, 100, 2000, 5000, 5000, 7000, 9900, 10000};
  const std::uint64_t rate = dropped_in_10000[random() % std::size(dropped_in_10000)];
  const std::uint64_t longest_run = random() % 3 == 0 ? 1 << random() % 16 : 1;
  const auto anywhere = [&] { return static_cast<std::int64_t>(random() % (size + 1)); };
  const std::int64_t first = random() % 3 == 0 ? anywhere() : 0;
  const std::int64_t last = random() % 5 == 0 ? anywhere() : size;

  std::vector<std::uint8_t> keep(size, 1);
  for (std::int64_t i = first; i < last;) {
    const std::uint64_t draw = random();
    const auto run = std::min(static_cast<std::int64_t>((draw >> 32) % longest_run) + 1, last - i);
    if (draw % 10000 < rate) std::fill_n(keep.begin() + i, run, 0);
    i += run;
  }
  return keep;
}

}  // namespace testing_keepif
