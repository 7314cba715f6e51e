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

using bin_counts = std::array<std::uint16_t, max_bins>;

// Adds each of `bins` to its counter, and calls body(i, the old values from row i on). Rows go
// eight at a time, with their loads ahead of their stores: many servers hold back each load until
// the addresses of all earlier stores are known.
template <std::size_t Step = 8, class Body>
void count_bins(std::span<const std::uint8_t> bins, bin_counts& counters, Body body,
                std::size_t i = 0) {
  for (; i + Step <= bins.size(); i += Step) {
    std::array<std::uint16_t, Step> found;
    for (std::size_t k = 0; k < Step; ++k) found[k] = bins[i + k];
    for (std::uint16_t& each : found) each = counters[each]++;
    body(i, found);
  }
  if constexpr (Step > 1) count_bins<1>(bins, counters, body, i);
}

bin_counts count_bins(std::span<const std::uint8_t> bins) {
  bin_counts counters{};
  count_bins(bins, counters, [](std::size_t /*first*/, const auto& /*places*/) {});
  return counters;
}

// Goes through a split's rows a chunk at a time. Chunks count from the first tested row.
struct splitter {
  const table_view& table;
  const labelling& labels;
  table_list outboxes;
  const layout& parts;
  std::int64_t begin;

  // Lists the rows of a chunk that leave, and returns their number.
  int list_leaving(std::int64_t chunk, int rows, row_list& leaving) const {
    std::int64_t kept = 0;
    const std::int64_t counted = 64 * simd::count(parts.plan.mask + chunk / 64, rows / 64, kept);
    const float share = static_cast<float>(counted - kept) / static_cast<float>(rows);
    return side{parts.plan.mask, ~std::uint64_t{0}, share}.list(chunk, chunk + rows, leaving);
  }

  // Where the bins of those rows are kept between the passes.
  [[nodiscard]] std::uint8_t* bins_of(std::int64_t chunk) const {
    return reinterpret_cast<std::uint8_t*>(parts.labels) + chunk;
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

    row_list leaving;
    const auto count = static_cast<int>(outboxes.size());
    const auto leavers = std::span(leaving).first(list_leaving(chunk, rows, leaving));
    if (leavers.empty()) return;
    std::uint8_t* bins = bins_of(chunk);
    with_key_width(bytes, [&]<class Bits>(Bits /*width*/) {
      const auto label = [values = reinterpret_cast<const Bits*>(array)](int row) {
        return as_label(values[row]);
      };
      const auto is_good = [label, count](int row) { return is_good_label(label(row), count); };
      std::uint64_t highest = 0;  // counting from `discard`, so that a lower label wraps
      for (std::uint8_t* out = bins; const int row : leavers) {
        const auto found = label(row);
        highest = std::max(highest, static_cast<std::uint64_t>(found) - discard);
        *out++ = static_cast<std::uint8_t>(bin_of(found, count));
      }
      if (std::cmp_less(highest, count - discard) || counts.error) return;
      const int row = *std::ranges::find_if_not(leavers, is_good);
      counts.error = {errc::bad_label, first + row, label(row), count};
    });
    const bin_counts found = count_bins({bins, leavers.size()});
    for (int bin = 0; bin <= count; ++bin) counts.rows[bin] += found[bin];
  }

  // Copies a chunk's rows to the outboxes' rows `next`, and advances those. It calls then(columns)
  // when it has done so for a group of columns.
  template <class Then>
  void route_chunk(std::int64_t* next, std::int64_t chunk, int rows, bool streams,
                   Then then) const {
    const auto count = static_cast<int>(outboxes.size());
    row_list leaving;
    const std::span bins(bins_of(chunk), list_leaving(chunk, rows, leaving));

    // A counting sort by bin, so that each outbox is written in order.
    const bin_counts sent = count_bins(bins);
    bin_counts place;
    std::exclusive_scan(sent.begin(), sent.begin() + count + 1, place.begin(), 0);
    row_list sorted;
    count_bins(bins, place,
               [&]<std::size_t Size>(std::size_t i, const std::array<std::uint16_t, Size>& places) {
                 std::array<std::uint16_t, Size> some;
                 std::copy_n(&leaving[i], Size, some.begin());
                 for (std::size_t k = 0; k < Size; ++k) sorted[places[k]] = some[k];
               });

    for_each_group(table.planes, begin, [&](const plane* first, const column_group& group) {
      const std::ptrdiff_t index = first - table.planes.data();
      for (int b = 0; b < count && !bins.empty(); ++b) {
        for (int c = 0; c < group.count && sent[b] > 0; ++c) {
          gather_rows(outboxes[b].planes[index + c].data + next[b] * group.bytes,
                      group.data[c] + chunk * group.bytes, group.bytes, &sorted[place[b] - sent[b]],
                      sent[b], streams);
        }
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
  // If the rows that leave touch most cache lines, a lone thread slides each chunk while it has
  // them. Rows that a callable added lie beyond the chunks.
  const bool at_once = counted_.threads == 1 && p.rows == counted_.labelled &&
                       p.drops().share * tuning::sparse_ratio > 1;
  for_each_index(counted_.threads, cut.count(), [&](std::int64_t i) {
    range_counts next = parts_.ranges[i];
    for_each_chunk(cut.first(i), cut.last(i), [&](std::int64_t chunk, int size) {
      const row_range moving{std::max(chunk, p.first_dropped), chunk + size};
      if (moving.begin >= moving.end) return;
      const std::int64_t to = p.before(p.keeps(), moving.begin);
      split.route_chunk(next.rows, chunk, size, p.drops().streams,
                        [&](const column_group& columns) {
                          if (at_once)
                            pack(columns, p.keeps(), moving, columns.row(to), ending::loose);
                        });
    });
  });
  if (!at_once) slide_kept(j.table, p);
  finish(j, p);
}

}  // namespace keepif::detail::cpu
