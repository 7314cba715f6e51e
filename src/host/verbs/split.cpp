// Split: count the labels and check that the rows fit; then copy those that leave, and slide the
// rest.
#include <array>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/paths.hpp"
#include "host/backend.hpp"
#include "host/row_copy.hpp"

namespace keepif::detail::cpu {

namespace {

using offsets = std::array<std::uint16_t, tuning::chunk_rows>;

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

  // Writes a chunk's part of the mask, and adds its rows to `counts`.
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
    for (const int row : std::span(leaving).first(list_leaving(chunk, rows, leaving))) {
      const std::int64_t label = label_at(array, bytes, row);
      ++counts.rows[bin_of(label, count)];
      if (labels.callable) parts.labels[first + row] = static_cast<std::int8_t>(label);
      if (!is_good_label(label, count) && !counts.error) {
        counts.error = {errc::bad_label, first + row, label, count};
      }
    }
  }

  // Copies a chunk's rows to the outboxes' rows `next`, and advances those.
  void route_chunk(std::int64_t* next, std::int64_t chunk, int rows) const {
    const std::int64_t first = begin + chunk;
    const void* array = labels.callable ? parts.labels : labels.array.data;
    const int bytes = labels.callable ? 1 : static_cast<int>(labels.array.bytes);
    const auto count = static_cast<int>(outboxes.size());
    offsets leaving;
    const int leavers = list_leaving(chunk, rows, leaving);

    // A counting sort by bin, so that each outbox is written in order.
    std::array<std::uint8_t, tuning::chunk_rows> bins;
    std::array<int, max_bins + 1> place{};
    for (int i = 0; i < leavers; ++i) {
      bins[i] =
          static_cast<std::uint8_t>(bin_of(label_at(array, bytes, first + leaving[i]), count));
      ++place[bins[i] + 1];
    }
    std::partial_sum(place.begin(), place.begin() + count + 1, place.begin());
    offsets sorted;
    for (int i = 0; i < leavers; ++i) sorted[place[bins[i]]++] = leaving[i];

    for (int b = 0, from = 0; b < count; from = place[b++]) {
      const int sent = place[b] - from;
      for (std::size_t p = 0; p < table.planes.size() && sent > 0; ++p) {
        const plane& column = table.planes[p];
        gather_rows(outboxes[b].planes[p].data + next[b] * column.bytes,
                    column.data + first * column.bytes, column.bytes, &sorted[from], sent);
      }
      next[b] += sent;
    }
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
  for_each_index(counted_.threads, cut.count(), [&](std::int64_t i) {
    range_counts next = parts_.ranges[i];
    for_each_chunk(cut.first(i), cut.last(i), [&](std::int64_t chunk, int size) {
      split.route_chunk(next.rows, chunk, size);
    });
  });
  const plan p(counted_.rows, parts_.plan);
  slide_kept(j.table, p);
  finish(j, p);
}

}  // namespace keepif::detail::cpu
