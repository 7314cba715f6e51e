// The CPU back end. Each verb is defined in verbs/: a plan, a move, and then the counts.
#pragma once

#include <memory>

#include "core/backend.hpp"
#include "plan.hpp"
#include "slide.hpp"
#include "threads.hpp"

namespace keepif::detail::cpu {

// What one thread's range of rows sends to each bin of a split.
struct range_counts {
  std::int64_t rows[max_bins];  // afterwards, the row of each outbox where they go
  failure error;                // its first bad label
};

// The parts of a host workspace.
struct layout {
  plan_memory plan{};
  range_counts* ranges;
  buffer_area spill{};
  buffer_area buffers{};
  std::int8_t* labels;  // that a callable gave; they are used up before those two are needed
  std::size_t bytes;

  layout(const limits& serves, void* base);
};

class host_backend final : public backend {
 public:
  host_backend(const limits& sized_for, void* borrowed);

  [[nodiscard]] std::optional<diagnosis> unusable(const void* address,
                                                  native_stream stream) const override;
  void begin() override;

  void compact(const job& j, const selection& selector) override;
  void compact_unordered(const job& j, const selection& selector) override;
  void partition(const job& j, const selection& selector, const integers& dropped) override;
  void extract(const job& j, const selection& selector, const table_view& outbox) override;
  void count_labels(const job& j, const labelling& labels, table_list outboxes) override;
  void route(const job& j, const labelling& labels, table_list outboxes) override;
  void select_indices(const job& j, const selection& selector) override;
  void append(const table_view& to, const table_view& from, native_stream stream) override;

  void set_size(const extent& table, std::int64_t rows, native_stream stream) override;
  void size_async(const extent& table, const integers& to, native_stream stream) override;
  report wait(const extent& table, native_stream stream) override;

  error_record* errors() override { return &errors_; }

 private:
  void slide_kept(const table_view& t, const plan& p) const;
  // Writes the index maps that the job asks for, and the new count.
  static void finish(const job& j, const plan& p, arrangement order = arrangement::stable);

  std::unique_ptr<char[]> owned_;
  layout parts_;
  error_record errors_;

  // What count_labels leaves for route.
  struct {
    row_range rows;  // with any that the callable added
    std::int64_t labelled;
    int threads;
  } counted_{};
};

}  // namespace keepif::detail::cpu
