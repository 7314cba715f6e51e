// The outbox side of `split`: tally the labels, check that the rows fit, then copy them.
#include "split.hpp"

#include <array>
#include <atomic>
#include <numeric>

#include "../fail.hpp"
#include "row_copy.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

namespace {

using offsets = std::array<std::uint16_t, tuning::batch_rows>;
using bins = std::array<std::uint8_t, tuning::batch_rows>;

class splitter {
 public:
  splitter(const job& j, const labelling& labels, outbox_list outboxes, const plan_memory& memory,
           const split_scratch& scratch)
      : table_(j.table),
        labels_(labels),
        outboxes_(outboxes),
        memory_(memory),
        scratch_(scratch),
        tested_(checked_rows(j)),
        threads_(std::min(threads_for((tested_.end - tested_.begin) *
                                      std::max<std::int64_t>(table_.row_bytes, 4)),
                          split_scratch::max_ranges)),
        parts_(tested_.end - tested_.begin, threads_) {
    std::iota(every_row_.begin(), every_row_.end(), 0);
  }

  plan run() {
    for_each_index(threads_, parts_.count(), [&](std::int64_t part) { tally_range(part); });
    const auto new_rows = place_ranges();
    for_each_index(threads_, parts_.count(), [&](std::int64_t part) { fill_range(part); });
    for (int b = 0; b < outboxes_.count; ++b) outboxes_[b].size.count.store(new_rows[b]);
    return {tested_, memory_};
  }

 private:
  void read_labels(std::int64_t batch, const offsets& which, int rows, std::int64_t* found) const {
    const std::int64_t first = tested_.begin + batch;
    if (labels_.callable != nullptr) {
      return labels_.evaluate(labels_.callable, first, which.data(), rows, found);
    }
    const int bytes = static_cast<int>(labels_.array.bytes);
    for (int i = 0; i < rows; ++i) found[i] = label_at(labels_.array.data, bytes, first + which[i]);
  }

  // Lists the rows of a batch that leave, and returns their number.
  int list_leaving(std::int64_t batch, int rows, offsets& leaving) const {
    return side{memory_.mask, ~std::uint64_t{0}}.list(batch, batch + rows, leaving.data());
  }

  // Writes a batch's part of the mask, lists the rows that leave, and reads their labels.
  int find_leaving(std::int64_t batch, int rows, offsets& leaving, std::int64_t* found) const {
    if (labels_.callable == nullptr) {
      const std::int64_t bytes = labels_.array.bytes;
      const range_test stays{0, ~std::uint64_t{0}, 0, true};
      test_keys(static_cast<const char*>(labels_.array.data) + (tested_.begin + batch) * bytes,
                bytes, stays, rows, memory_.mask + batch / 64);
      const int count = list_leaving(batch, rows, leaving);
      read_labels(batch, leaving, count, found);
      return count;
    }
    read_labels(batch, every_row_, rows, found);
    bins flags;
    for (int i = 0; i < rows; ++i) flags[i] = found[i] == stay ? 1 : 0;
    pack_flags(flags.data(), rows, memory_.mask + batch / 64);
    const int count = list_leaving(batch, rows, leaving);
    for (int i = 0; i < count; ++i) found[i] = found[leaving[i]];
    return count;
  }

  void tally_range(std::int64_t part) {
    range_tally tally{};
    for_each_batch(parts_.first(part), parts_.last(part),
                   [&](std::int64_t batch, int rows) { tally_batch(tally, batch, rows); });
    scratch_.ranges[part] = tally;
  }

  void tally_batch(range_tally& tally, std::int64_t batch, int rows) {
    std::int64_t found[tuning::batch_rows];  // the labels of the rows that leave
    offsets leaving;
    const int count = find_leaving(batch, rows, leaving, found);
    bins flags;
    std::uint8_t* remembered = flags.data();
    if (labels_.callable != nullptr) {
      const std::int64_t at = labels_used_.fetch_add(count);
      scratch_.labels_at[batch / tuning::batch_rows] = static_cast<std::uint32_t>(at);
      if (at + count <= scratch_.label_slots) remembered = scratch_.labels + at;
    }
    for (int i = 0; i < count; ++i) {
      const int bin = bin_of(found[i], outboxes_.count);
      remembered[i] = static_cast<std::uint8_t>(bin);
      if (bin >= 0) {
        ++tally.rows[bin];
      } else if (!tally.error) {
        tally.error = {errc::bad_label, tested_.begin + batch + leaving[i], found[i],
                       outboxes_.count};
      }
    }
  }

  // Throws if a label is bad or the rows do not fit. Otherwise it turns each range's counts into
  // the rows where its part of each outbox ends, and returns the outboxes' new counts.
  std::array<std::int64_t, max_outboxes> place_ranges() {
    for (std::int64_t i = 0; i < parts_.count(); ++i) raise_if(scratch_.ranges[i].error);
    std::array<std::int64_t, max_outboxes> new_rows{};
    for (int b = 0; b < outboxes_.count; ++b) {
      old_rows_[b] = outboxes_[b].size.count.load();
      raise_if(outboxes_[b].size.check(old_rows_[b], b));
      new_rows[b] = old_rows_[b];
      for (std::int64_t i = 0; i < parts_.count(); ++i) {
        new_rows[b] += scratch_.ranges[i].rows[b];
        scratch_.ranges[i].rows[b] = new_rows[b];
      }
      raise_if(outboxes_[b].size.check(old_rows_[b], b, new_rows[b] - old_rows_[b]));
    }
    return new_rows;
  }

  void fill_range(std::int64_t part) const {
    const std::int64_t* ends = scratch_.ranges[part].rows;
    std::array<std::int64_t, max_outboxes> next = old_rows_;
    if (part > 0) std::copy_n(scratch_.ranges[part - 1].rows, outboxes_.count, next.begin());
    for_each_batch(parts_.first(part), parts_.last(part), [&](std::int64_t batch, int rows) {
      fill_batch(batch, rows, next.data(), ends);
    });
    if (!std::equal(ends, ends + outboxes_.count, next.begin())) changed_answer();
  }

  void fill_batch(std::int64_t batch, int rows, std::int64_t* next,
                  const std::int64_t* ends) const {
    offsets leaving;
    const int count = list_leaving(batch, rows, leaving);
    std::int64_t found[tuning::batch_rows];
    const bool remembered = labels_.callable != nullptr && labels_used_ <= scratch_.label_slots;
    if (!remembered) read_labels(batch, leaving, count, found);

    // A counting sort by bin, so that each outbox is written in order.
    bins bin_at;
    std::array<int, max_bins + 1> place{};
    for (int i = 0; i < count; ++i) {
      const int bin = remembered
                          ? scratch_.labels[scratch_.labels_at[batch / tuning::batch_rows] + i]
                          : bin_of(found[i], outboxes_.count);
      if (bin < 0) changed_answer();
      bin_at[i] = static_cast<std::uint8_t>(bin);
      ++place[bin + 1];
    }
    std::partial_sum(place.begin(), place.begin() + outboxes_.count + 1, place.begin());
    offsets sorted;
    for (int i = 0; i < count; ++i) sorted[place[bin_at[i]]++] = leaving[i];

    for (int b = 0, first = 0; b < outboxes_.count; first = place[b++]) {
      const int sent = place[b] - first;
      if (next[b] + sent > ends[b]) changed_answer();
      for (std::size_t p = 0; p < table_.planes.size() && sent > 0; ++p) {
        const std::int64_t bytes = table_.planes[p].bytes;
        gather_rows(outboxes_[b].planes[p].data + next[b] * bytes,
                    table_.planes[p].data + (tested_.begin + batch) * bytes, bytes, &sorted[first],
                    sent);
      }
      next[b] += sent;
    }
  }

  void changed_answer() const { raise_if({errc::bad_label, -1, 0, outboxes_.count}); }

  const table_data& table_;
  const labelling& labels_;
  outbox_list outboxes_;
  const plan_memory& memory_;
  const split_scratch& scratch_;
  row_range tested_;
  int threads_;
  ranges parts_;
  offsets every_row_{};
  std::array<std::int64_t, max_outboxes> old_rows_{};
  std::atomic<std::int64_t> labels_used_{0};
};

}  // namespace

plan fill_outboxes(const job& j, const labelling& labels, outbox_list outboxes,
                   const plan_memory& memory, const split_scratch& scratch) {
  return splitter(j, labels, outboxes, memory, scratch).run();
}

}  // namespace keepif::detail::cpu
