// What the plan and the counting of labels share. Such a pass looks at every row and moves none.
// Each block takes one segment of the table and waits for no other. The last one out adds up the
// segments, decides whether the verb goes ahead, and commits all its counts.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/kernels/args.hpp>
#include <keepif/detail/cuda/sync/launch.cuh>

namespace keepif::detail::gpu {

struct pass_start : membership {
  row_range rows;  // empty if the pass is stopped
  bool stopped_before;
  bool stopped;  // before, or by a count or a first row out of range

  // blocks_for(rows) is the most blocks that have work. It must not fall as `rows` grows, so that a
  // spare block which starts after the new count was committed still finds that it is spare.
  template <bool Guards, class BlocksFor>
  __device__ bool read(const pass_args& args, BlocksFor blocks_for) {
    const bool stop = load_relaxed(*args.stop) != 0;
    const row_range found = args.table.read();
    const std::int64_t most_rows = max(found.end - args.table.first_row, std::int64_t{1});
    if (!take_part(min(blocks_for(min(most_rows, max_capacity)), static_cast<int>(gridDim.x)))) {
      return false;
    }
    if (Guards) store_relaxed(&args.memory.state->running.table, args.tested);
    sum = tag = 0;
    stopped_before = stop;
    stopped = stop || !args.table.holds(found);
    rows = stopped ? row_range{} : found;
    return true;
  }
};

// Records why a verb on these tables does nothing: an error that a partner's workspace already has,
// or else the first that check(-1), check(0) and so on give. It then stops the partners too. One
// thread calls this.
template <class Check>
__device__ void stop_verb(error_record& errors, bool stopped_before, const partner* partners,
                          int count, Check check) {
  for (int i = 0; i < count && !stopped_before; ++i) {
    if (partners[i].errors != nullptr) partners[i].errors->share_with(errors);
  }
  for (int i = -1; i < count && !stopped_before; ++i) errors.latch(check(i));
  for (int i = 0; i < count; ++i) {
    if (partners[i].errors != nullptr) errors.share_with(*partners[i].errors);
  }
}

__device__ inline bool is_stopped(const partner& other) {
  return other.errors != nullptr && load_relaxed(other.errors->failed) != 0;
}

// The last block's decision. Every thread makes one, and thread i looks after outbox i.
class verdict {
 public:
  // Made before the segments are added up, its loads share their trip to memory.
  __device__ verdict(const pass_args& args, const pass_start& start, const partner* outboxes)
      : args_(args), start_(start), outboxes_(outboxes) {
    if (thread_index() >= args.outboxes) return;
    old_rows_ = outboxes[thread_index()].size.count.load();
    partner_stopped_ = is_stopped(outboxes[thread_index()]);
  }

  // Outbox i is to get sent(i) rows.
  template <class Sent>
  __device__ void commit(std::int64_t kept, Sent sent, const failure& bad_label = {}) const {
    control& state = *args_.memory.state;
    const int own = thread_index();
    const bool has_outbox = own < args_.outboxes;
    const bool refuses =
        has_outbox && (partner_stopped_ || outboxes_[own].size.check(old_rows_, own, sent(own)));
    const bool stops = __syncthreads_or(refuses || start_.stopped || bad_label) != 0;
    if (has_outbox && !stops) {
      state.outbox_rows[own] = old_rows_;
      outboxes_[own].size.count.store(old_rows_ + sent(own));
    }
    if (own != 0) return;
    state.summary.rows = start_.rows;
    state.summary.kept = kept;
    state.summary.stopped = stops ? 1 : 0;
    if (!stops) {
      if (args_.new_count.given()) args_.new_count.store(kept);
      if (args_.dropped.given()) args_.dropped.store(start_.rows.end - kept);
      return;
    }
    stop_verb(state.errors, start_.stopped_before, outboxes_, args_.outboxes, [&](int i) {
      if (i >= 0) return outboxes_[i].size.check(outboxes_[i].size.count.load(), i, sent(i));
      return start_.stopped ? args_.table.check(args_.table.read()) : bad_label;
    });
  }

 private:
  const pass_args& args_;
  const pass_start& start_;
  const partner* outboxes_;
  std::int64_t old_rows_ = 0;
  bool partner_stopped_ = false;
};

}  // namespace keepif::detail::gpu
