// Split: count the labels and check that the rows fit; then copy those that leave, and slide the
// rest.
#include <array>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/key_width.hpp"
#include "core/paths.hpp"
#include "host/backend.hpp"
#include "host/pack.hpp"
#include "host/row_copy.hpp"

namespace keepif::detail::cpu {

namespace {

using offsets = std::array<std::uint16_t, tuning::chunk_rows>;

// A row of a chunk that goes to an outbox.
struct departure {
  std::uint16_t row;
  std::uint16_t place;  // among those that the chunk sends there
  std::uint32_t bin;
};

// Goes through a split's rows a chunk at a time. Chunks count from the first tested row.
struct splitter {
  const table_view& table;
  const labelling& labels;
  table_list outboxes;
  const layout& parts;
  std::int64_t begin;

  // Lists the rows of a chunk that leave, and returns their number.
  int list_leaving(std::int64_t chunk, int rows, offsets& leaving) const {
    return side{parts.plan.mask, ~std::uint64_t{0}}.list(chunk, chunk + rows, leaving.data());
  }

  // Writes a chunk's part of the mask and the bins of its rows that leave, and adds those to
  // `counts`.
  void count_chunk(range_counts& counts, std::int64_t chunk, int rows) const {
    const std::int64_t first = begin + chunk;
    std::int64_t called[tuning::chunk_rows];
    const auto* array = reinterpret_cast<const char*>(called);
    int bytes = sizeof called[0];
    if (labels.callable) {
      labels.callable.evaluate(labels.callable.object, first, rows, called);
    } else {
      bytes = static_cast<int>(labels.array.bytes);
      array = static_cast<const char*>(labels.array.data) + first * bytes;
    }
    const key_test stays{0, static_cast<std::uint64_t>(stay), 0, true};
    test_keys(array, bytes, stays, rows, parts.plan.mask + chunk / 64);

    offsets leaving;
    const auto count = static_cast<int>(outboxes.size());
    const auto leavers = std::span(leaving).first(list_leaving(chunk, rows, leaving));
    auto* bin = reinterpret_cast<std::uint8_t*>(parts.labels) + chunk;
    with_key_width(bytes, [&]<class Bits>(Bits /*width*/) {
      for (const int row : leavers) {
        const auto label = as_label(reinterpret_cast<const Bits*>(array)[row]);
        ++counts.rows[*bin++ = static_cast<std::uint8_t>(bin_of(label, count))];
        if (!is_good_label(label, count) && !counts.error) [[unlikely]] {
          counts.error = {errc::bad_label, first + row, label, count};
        }
      }
    });
  }

  // Copies a chunk's rows to the outboxes' rows `next`, and advances those. It calls then(columns)
  // when it has done so for a group of columns.
  template <class Then>
  void route_chunk(std::int64_t* next, std::int64_t chunk, int rows, Then then) const {
    const auto count = static_cast<int>(outboxes.size());
    const auto* bins = reinterpret_cast<const std::uint8_t*>(parts.labels) + chunk;
    offsets leaving;
    const int leavers = list_leaving(chunk, rows, leaving);
    std::array<departure, tuning::chunk_rows> departures;
    std::array<std::uint16_t, max_bins> sent{};
    int routed = 0;
    for (int i = 0; i < leavers; ++i) {
      departures[routed] = {leaving[i], sent[bins[i]]++, bins[i]};
      routed += bins[i] != count ? 1 : 0;
    }

    for_each_group(table.planes, begin, [&](const plane* first, const column_group& group) {
      for (int c = 0; c < group.count && routed > 0; ++c) {
        const std::int64_t bytes = group.bytes;
        const char* from = group.data[c] + chunk * bytes;
        char* to[max_outboxes];
        for (int b = 0; b < count; ++b) {
          if (sent[b] > 0)
            to[b] = outboxes[b].planes[first + c - table.planes.data()].data + next[b] * bytes;
        }
        with_row_copy(bytes, [&, from, bytes, routed](auto copy) {
          for (const departure each : std::span(departures).first(routed)) {
            copy(to[each.bin] + each.place * bytes, from + each.row * bytes);
          }
        });
      }
      then(group);
    });
    for (int b = 0; b < count; ++b) next[b] += sent[b];
  }
};

}  // namespace

void host_backend::count_labels(const job& j, const labelling& labels, table_list outboxes) {
  note(path::count_labels);
  const row_range tested = checked_rows(j);
  const std::int64_t rows = tested.end - tested.begin;
  const int threads = threads_for(rows * std::max<std::int64_t>(j.table.row_bytes, 4));
  const ranges cut(rows, threads);
  const std::span<range_counts> all(parts_.ranges, cut.count());
  const splitter split{j.table, labels, outboxes, parts_, tested.begin};
  const bool in_order = labels.callable && !labels.callable.parallel;
  for_each_index(in_order ? 1 : threads, cut.count(), [&](std::int64_t i) {
    range_counts counts{};
    for_each_chunk(cut.first(i), cut.last(i),
                   [&](std::int64_t chunk, int size) { split.count_chunk(counts, chunk, size); });
    all[i] = counts;
  });
  counted_ = {keep_added_rows(j, tested, parts_.plan.mask), rows, threads};

  std::int64_t kept = counted_.rows.end;
  for (const range_counts& counts : all) {
    raise_if(counts.error);
    kept -= std::reduce(counts.rows, counts.rows + outboxes.size() + 1);
  }
  std::array<std::int64_t, max_outboxes> new_rows;
  for (int b = 0; b < std::ssize(outboxes); ++b) {
    const std::int64_t old_rows = new_rows[b] = outboxes[b].size.count.load();
    raise_if(outboxes[b].size.check(old_rows, b));
    for (range_counts& counts : all) new_rows[b] += std::exchange(counts.rows[b], new_rows[b]);
    raise_if(outboxes[b].size.check(old_rows, b, new_rows[b] - old_rows));
  }
  for (int b = 0; b < std::ssize(outboxes); ++b) outboxes[b].size.count.store(new_rows[b]);
  j.new_count.store(kept);
}

void host_backend::route(const job& j, const labelling& labels, table_list outboxes) {
  const ranges cut(counted_.labelled, counted_.threads);
  const splitter split{j.table, labels, outboxes, parts_, counted_.rows.begin};
  const plan p(counted_.rows, parts_.plan);
  // A lone thread slides each chunk while it is in the cache. Rows that a callable added lie
  // beyond.
  const bool at_once = counted_.threads == 1 && p.rows == counted_.labelled;
  for_each_index(counted_.threads, cut.count(), [&](std::int64_t i) {
    range_counts next = parts_.ranges[i];
    for_each_chunk(cut.first(i), cut.last(i), [&](std::int64_t chunk, int size) {
      const row_range moving{std::max(chunk, p.first_dropped), chunk + size};
      if (moving.begin >= moving.end) return;
      const std::int64_t to = p.before(p.keeps(), moving.begin);
      split.route_chunk(next.rows, chunk, size, [&](const column_group& columns) {
        if (at_once) pack(columns, p.keeps(), moving, columns.row(to), ending::loose);
      });
    });
  });
  if (!at_once) slide_kept(j.table, p);
  finish(j, p);
}

}  // namespace keepif::detail::cpu
