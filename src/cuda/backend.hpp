// The GPU back end. Each verb is defined in verbs/, beside its kernels.
#pragma once

#include <memory>

#include "bands.hpp"
#include "core/backend.hpp"
#include "layout.hpp"
#include "runtime.hpp"

namespace keepif::detail::gpu {

// Room for one of the library's own callables, which an erased_callable then points to.
struct alignas(8) builtin_room {
  std::byte bytes[64];
};

// A selector's own callable, or one for its comparison.
erased_callable callable_of(const selection& selector, builtin_room& room);

// Whether a callable holds an appender to `t`.
bool may_add_rows(const erased_callable& callable, const table_view& t);

class device_backend final : public backend {
 public:
  device_backend(const limits& sized_for, void* borrowed);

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
  void forget(const failure& shared) override;

  error_record* errors() override { return &state().errors; }
  running_verb* running() override { return &state().running; }
  void take_paths(path_record& taken) override;

 private:
  // Only its members' addresses are of use on the host.
  [[nodiscard]] control& state() const { return *parts_.memory.state; }

  [[nodiscard]] kernel_facts facts_of(const kernel& which) const;
  void run(const kernel& which, const grid& on, const void* args,
           const void* callable = nullptr) const;
  [[nodiscard]] budget budget_of(const kernel& which) const;
  // A grid whose threads take at least `rows_each` rows of a full table.
  [[nodiscard]] grid over_rows(const job& j, shape block, int rows_each) const;

  // Whether a callable wants more registers than the kernels usually leave it.
  [[nodiscard]] bool is_heavy(const erased_callable& callable) const;

  // Compacts, or only lists the kept rows, in one launch; unless the job needs a plan.
  bool try_sweep(const job& j, const selection& selector, bool moves);

  // The first passes, which commit the counts.
  void plan(const job& j, const selection& selector, const table_view* outbox = nullptr,
            const integers& dropped = {});
  // Completes a plan from the mask that the last first pass left.
  void plan_from_mask(const job& j);
  [[nodiscard]] pass_args pass_of(const job& j) const;
  // Launches `callable` with `args`, which start with `pass`. If the callable may add rows, a
  // second launch with `again` repeats its decisions and keeps the new rows.
  void first_pass(const job& j, const grid& on, pass_args& pass, const erased_callable& callable,
                  const erased_callable& again);

  // Also sets the step in `args`.
  [[nodiscard]] grid plan_grid(const job& j, const erased_callable& callable, bool writes,
                               plan_args& args) const;

  // How both passes of a split cut the table.
  struct split_cut {
    band_rule rule;
    split_layout layout;
  };
  [[nodiscard]] split_cut cut_for_split(const job& j, table_list outboxes) const;

  // Fills in `args` for each launch of a kernel in turn, and calls launch(cut, blocks).
  template <class Launch>
  void for_each_move(const table_view& t, const budget& room, const band_rule& rule,
                     move_args& args, Launch launch) {
    args.memory = parts_.memory;
    for (band_cutter cut(t, rule, args); cut.next();) {
      const int bands = args.bands.count;
      args.tiles = band_tiling(device_, {room.pool_bytes, room.tiles / bands}, cut.widest_band(),
                               rows_that_fit(room.pool_bytes, cut.widest_strip()), bands);
      launch(cut, share_blocks(device_, t.capacity(), args));
    }
  }

  // It comes after the move, which may still read an array that a map then overwrites.
  void write_maps(const job& j, arrangement order);

  device_shape device_;
  device_memory owned_;
  layout parts_;
};

}  // namespace keepif::detail::gpu
