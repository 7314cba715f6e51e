// The CPU back end: each verb is a plan, a move, and then the counts.
#include "../backend.hpp"

#include <new>

#include "../fail.hpp"
#include "in_parts.hpp"
#include "maps.hpp"
#include "move.hpp"
#include "plan.hpp"
#include "split.hpp"
#include "tuning.hpp"

namespace keepif::detail {

namespace cpu {
namespace {

struct layout {
  plan_memory plan{};
  buffer_area buffers{};
  split_scratch tallies{};
  buffer_area spill{};
  std::size_t bytes;

  layout(const limits& serves, void* base) {
    const std::int64_t batches = serves.capacity / tuning::batch_rows + 1;
    carver parts(base);
    plan.mask = parts.take<std::uint64_t>(serves.capacity / 64 + 1);
    plan.sums = parts.take<std::int64_t>(batches + 1);
    tallies.ranges =
        parts.take<range_tally>(std::min<std::int64_t>(batches, split_scratch::max_ranges));
    // The buffers get what is left of a third of a byte a row. Until rows move, they hold labels.
    tallies.label_slots = remembered_labels(serves.capacity);
    buffers.bytes = std::max(tallies.label_slots, std::min(400'000 + serves.capacity / 5,
                                                           serves.capacity * serves.widest));
    buffers.data = parts.take<char>(buffers.bytes);
    tallies.labels = reinterpret_cast<std::uint8_t*>(buffers.data);
    tallies.labels_at = parts.take<std::uint32_t>(batches);
    spill = {parts.take<char>(serves.spill_bytes), serves.spill_bytes};
    lend_spill(spill.data, serves, tallies.labels, tallies.label_slots);
    bytes = parts.used();
  }
};

std::unique_ptr<char[]> allocate(std::size_t bytes) {
  std::unique_ptr<char[]> memory(new (std::nothrow) char[bytes]);
  if (!memory) fail(errc::out_of_memory, "a workspace of ", bytes, " bytes could not be allocated");
  return memory;
}

class host_backend final : public backend {
 public:
  host_backend(const limits& sized_for, void* borrowed)
      : backend(sized_for, on_host),
        owned_(borrowed != nullptr ? nullptr : allocate(host_scratch_bytes(serves))),
        parts_(serves, borrowed != nullptr ? borrowed : owned_.get()) {
    scratch_region = {borrowed != nullptr ? borrowed : owned_.get(),
                      static_cast<std::int64_t>(host_scratch_bytes(serves))};
    if (borrowed != nullptr) check_address(borrowed, "the scratch", -1);
  }

  void check_address(const void* address, const char* name, int index) const override {
    if (is_device_only(address)) {
      fail(errc::wrong_memory_space, numbered(name, index),
           " is in GPU memory but the workspace is on the host; use keepif::device");
    }
  }

  // Only an appender leaves an error to be thrown later.
  void begin() override { raise_if(errors_.take()); }

  void compact(const job& j, const selection& selector) override {
    if (can_compact_in_parts(j, selector)) return compact_in_parts(j, selector, parts_.plan);
    const plan p = make_plan(j, selector, parts_.plan);
    compact_rows(j.table, p, parts_.buffers);
    finish(j, p);
  }

  void compact_unordered(const job& j, const selection& selector) override {
    const plan p = make_plan(j, selector, parts_.plan);
    fill_holes(j.table, p);
    finish(j, p, arrangement::unordered);
  }

  void partition(const job& j, const selection& selector, const integers& dropped) override {
    const plan p = make_plan(j, selector, parts_.plan);
    partition_rows(j.table, p, parts_.spill, parts_.buffers);
    if (dropped.given()) dropped.store(p.dropped());
    finish(j, p, arrangement::partitioned);
  }

  void extract(const job& j, const selection& selector, const table_data& outbox) override {
    const plan p = make_plan(j, selector, parts_.plan);
    const std::int64_t at = outbox.size.count.load();
    raise_if(outbox.size.check(at, 0, p.dropped()));
    extract_rows(j.table, p, outbox, at, parts_.buffers);
    outbox.size.count.store(at + p.dropped());
    finish(j, p);
  }

  void split(const job& j, const labelling& labels, outbox_list outboxes) override {
    const plan p = fill_outboxes(j, labels, outboxes, parts_.plan, parts_.tallies);
    compact_rows(j.table, p, parts_.buffers);
    finish(j, p);
  }

  void select_indices(const job& j, const selection& selector) override {
    finish(j, make_plan(j, selector, parts_.plan));
  }

  void append(const table_data& to, const table_data& from, CUstream_st* /*stream*/) override {
    const std::int64_t rows = from.size.count.load();
    const std::int64_t at = to.size.count.load();
    raise_if(from.size.check(rows, table_id::source));
    raise_if(to.size.check(at, table_id::main, rows));
    for (std::size_t i = 0; i < to.planes.size(); ++i) {
      const plane& column = to.planes[i];
      copy_bytes(column.data + at * column.bytes, from.planes[i].data, rows * column.bytes);
    }
    to.size.count.store(at + rows);
  }

  void set_size(const extent& table, std::int64_t rows, CUstream_st* /*stream*/) override {
    table.count.store(rows);
  }

  void size_async(const extent& table, const integers& to, CUstream_st* /*stream*/) override {
    to.store(table.count.load());
  }

  std::int64_t wait(const extent& table, CUstream_st* /*stream*/) override {
    const std::int64_t rows = table.count.given() ? table.count.load() : 0;
    raise_if(table.check(rows, table_id::main));
    return rows;
  }

  error_record* errors() override { return &errors_; }

 private:
  static void finish(const job& j, const plan& p, arrangement order = arrangement::stable) {
    write_maps(j, p, order);
    j.new_count.store(p.new_count());
  }

  std::unique_ptr<char[]> owned_;
  layout parts_;
  error_record errors_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<backend> make_host_backend(const limits& serves, void* borrowed) {
  return std::make_unique<cpu::host_backend>(serves, borrowed);
}

std::size_t host_scratch_bytes(const limits& serves) { return cpu::layout(serves, nullptr).bytes; }

}  // namespace keepif::detail
