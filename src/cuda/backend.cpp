// The GPU back end: which kernels each verb launches, and with what.
#include "../backend.hpp"

#include <keepif/detail/cuda/launch.hpp>

#include "../fail.hpp"
#include "geometry.hpp"
#include "kernels.hpp"
#include "layout.hpp"
#include "runtime.hpp"
#include "sweep_setup.hpp"

namespace keepif::detail {

namespace gpu {
namespace {

struct device_free {
  void operator()(void* memory) const noexcept {
    // It fails only if CUDA already has, or is shutting down; the memory is then gone anyway.
    static_cast<void>(cudaFree(memory));
  }
};

std::unique_ptr<void, device_free> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), text("allocating a workspace of ", bytes, " bytes").c_str());
  return std::unique_ptr<void, device_free>(memory);
}

void aim(target_table& target, const table_data& t, const strip_origin* origins, int strips) {
  target.size = t.size;
  for (int s = 0; s < strips; ++s) target.data[s] = origins[s].in(t);
}

class device_backend final : public backend {
 public:
  device_backend(const limits& sized_for, void* borrowed)
      : backend(sized_for, current_device()),
        device_(device_shape::of(place)),
        owned_(borrowed != nullptr ? nullptr : allocate(device_scratch_bytes(serves))),
        parts_(serves, borrowed != nullptr ? borrowed : owned_.get()) {
    scratch_region = {borrowed != nullptr ? borrowed : owned_.get(),
                      static_cast<std::int64_t>(device_scratch_bytes(serves))};
    if (borrowed != nullptr) {
      check_reachable(borrowed, place, "the scratch", -1);
      // A pool hands out memory that work on some stream may still be using.
      check(cudaDeviceSynchronize(), "waiting for the scratch to be free");
    }
    const char* loading = "loading keepif's kernels";
    check(load_range_kernels(), loading);
    check(load_split_kernels(), loading);
    check(load_kernels(compact_kernel, extract_kernel, partition_kernel, hole_fill_kernel,
                       map_kernel, append_kernel, count_kernel, report_kernel),
          loading);
    check(cudaMemsetAsync(parts_.memory.state, 0, parts_.cleared_bytes, cudaStreamPerThread),
          "clearing the workspace");
    check(cudaStreamSynchronize(cudaStreamPerThread), "clearing the workspace");
  }

  void check_address(const void* address, const char* name, int index) const override {
    check_reachable(address, place, name, index);
  }

  void begin() override {
    if (const int current = current_device(); current != place) {
      fail(errc::wrong_device, "the workspace is on GPU ", place, " but GPU ", current,
           " is current; call cudaSetDevice first");
    }
  }

  void compact(const job& j, const selection& selector) override {
    const profiler_range range("keepif::compact");
    if (try_sweep(j, selector, true)) return;
    plan(j, selector);
    const budget room = move_budget();
    compact_args args;
    // A kept row's place in the table takes 8 bytes on chip, where the list takes 2.
    args.pull_rows =
        std::min(rows_that_fit(room.pool_bytes, j.table.widest() + 6), tuning::pull_rows);
    const int share = args.pull_rows >= room.shortest_tile(j.table)
                          ? sparse_share(j.table, tuning::select_bytes)
                          : 0;
    for_each_move(j, args.move, [&](const strip_origin* /*origins*/) {
      args.move.tiles.sparse_share = share;
      run(compact_kernel, on(args.move.tiles, j.stream), args);
    });
    write_maps(j, arrangement::stable);
  }

  void compact_unordered(const job& j, const selection& selector) override {
    const profiler_range range("keepif::compact_unordered");
    plan(j, selector);
    move_args args;
    for_each_move(j, args, [&](const strip_origin* /*origins*/) {
      run(hole_fill_kernel, over_rows(j, threads), args);
    });
    write_maps(j, arrangement::unordered);
  }

  void partition(const job& j, const selection& selector, const integers& dropped) override {
    const profiler_range range("keepif::partition");
    plan(j, selector);
    partition_args args;
    args.dropped = dropped;
    args.spill = parts_.spill;
    args.spill_bytes = serves.spill_bytes;
    for_each_move(j, args.move, [&](const strip_origin* /*origins*/) {
      args.widest = 0;
      for (int s = 0; s < args.move.strips.count; ++s)
        args.widest = std::max(args.widest, args.move.strips.bytes(s));
      run(partition_kernel, on(args.move.tiles, j.stream), args);
    });
    write_maps(j, arrangement::partitioned);
  }

  void extract(const job& j, const selection& selector, const table_data& outbox) override {
    const profiler_range range("keepif::extract");
    plan(j, selector);
    extract_args args;
    for_each_move(j, args.move, [&](const strip_origin* origins) {
      aim(args.outbox, outbox, origins, args.move.strips.count);
      run(extract_kernel, on(args.move.tiles, j.stream), args);
    });
    write_maps(j, arrangement::stable);
  }

  void split(const job& j, const labelling& labels, outbox_list outboxes) override {
    const profiler_range range("keepif::split");
    const budget room{
        device_.pool_bytes - route_static_bytes,
        std::min(parts_.memory.status_slots, parts_.tallies.count_slots / (outboxes.count + 2))};
    const int slice = room.slice_bytes(j.table);
    const int rows = rows_that_fit(
        room.pool_bytes,
        std::max<std::int64_t>(route_sort_bytes, std::min<std::int64_t>(j.table.widest(), slice)));
    const split_common common{parts_.memory, parts_.tallies,
                              make_tiling(device_, room, payload_of(j.table), rows),
                              outboxes.count};
    tally(j, common, labels, outboxes);

    route_args args;
    args.split = common;
    args.label_array = labels.array.data;
    args.label_bytes = static_cast<int>(labels.array.bytes);
    const batching rule{slice,
                        std::min(max_strips, max_route_targets / std::max(outboxes.count, 1)),
                        labels.array.data};
    const auto for_each_route = [&](auto launch_one) {
      for_each_batch(j.table, rule, args.strips, [&](const strip_origin* origins, bool last) {
        args.new_count = last ? j.new_count : integers{};
        char** target = args.targets;
        for (int s = 0; s < args.strips.count; ++s) {
          for (int b = 0; b < outboxes.count; ++b) *target++ = origins[s].in(outboxes[b]);
        }
        launch_one(on(common.tiles, j.stream));
      });
    };
    if (labels.callable != nullptr && j.table.capacity() > parts_.tallies.label_slots) {
      for_each_route([&](const launch& config) {
        if (args.strips.count == 0) return;
        check(labels.refill(labels.callable, args, config), "launching the label function");
      });
    }
    if (j.maps.any()) check(plan_from_mask(common, j.rows, plan_launch(j)), "launching a kernel");
    for_each_route([&](const launch& config) { run(route_kernel, config, args); });
    write_maps(j, arrangement::stable);
  }

  void select_indices(const job& j, const selection& selector) override {
    const profiler_range range("keepif::select_indices");
    if (try_sweep(j, selector, false)) return;
    plan(j, selector);
    write_maps(j, arrangement::stable, j.new_count);
  }

  void append(const table_data& to, const table_data& from, cudaStream_t stream) override {
    const profiler_range range("keepif::append");
    append_args args;
    args.source = from.size;
    // It posts no status, so it serves tables of any size.
    const budget room{device_.pool_bytes, max_capacity};
    for_each_move(from, room, to.size.count, args.move, [&](const strip_origin* origins) {
      tiling& tiles = args.move.tiles;
      const std::int64_t short_rows =
          tuning::copy_tile_bytes / std::max<std::int64_t>(from.row_bytes, 1) / 32 * 32;
      tiles.max_rows =
          static_cast<int>(std::clamp<std::int64_t>(short_rows, tiles.core_rows, tiles.max_rows));
      aim(args.target, to, origins, args.move.strips.count);
      run(append_kernel, {args.move.tiles.blocks, 0, stream, place}, args);
    });
  }

  void set_size(const extent& table, std::int64_t rows, cudaStream_t stream) override {
    run(count_kernel, {1, 0, stream, place},
        count_args{parts_.memory.state, {}, table.count, rows});
  }

  void size_async(const extent& table, const integers& to, cudaStream_t stream) override {
    run(count_kernel, {1, 0, stream, place}, count_args{parts_.memory.state, table.count, to, 0});
  }

  std::int64_t wait(const extent& table, cudaStream_t stream) override {
    const profiler_range range("keepif::size");
    const char* waiting = "waiting for the stream";
    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(stream, &capture), waiting);
    if (capture != cudaStreamCaptureStatusNone) {
      fail(errc::invalid_argument,
           "size and check wait, so they cannot be captured in a graph; use size_async");
    }
    run(report_kernel, {1, 0, stream, place},
        report_args{parts_.memory.state, table, parts_.result});
    report found{};
    check(cudaMemcpyAsync(&found, parts_.result, sizeof found, cudaMemcpyDeviceToHost, stream),
          waiting);
    check(cudaStreamSynchronize(stream), waiting);
    raise_if(found.error);
    return found.rows;
  }

  error_record* errors() override { return &parts_.memory.state->errors; }

 private:
  template <class Args>
  static void run(kernel<Args> function, const launch& config, const Args& args) {
    check(launch_kernel(function, config, args), "launching a kernel");
  }

  [[nodiscard]] launch on(const tiling& tiles, cudaStream_t stream) const {
    return {tiles.blocks, tiles.pool_bytes, stream, place};
  }

  [[nodiscard]] budget move_budget() const {
    return {device_.pool_bytes, parts_.memory.status_slots};
  }

  // A grid whose blocks take at least `rows_each` rows of a full table.
  [[nodiscard]] launch over_rows(const job& j, int rows_each) const {
    const auto blocks =
        std::min<std::int64_t>(j.table.capacity() / rows_each + 1, device_.plan_blocks);
    return {static_cast<int>(blocks), 0, j.stream, place};
  }

  [[nodiscard]] launch plan_launch(const job& j) const {
    return over_rows(j, threads * tuning::plan_unroll);
  }

  void plan(const job& j, const selection& selector) {
    const plan_args args{parts_.memory, j.rows};
    check(selector.range != nullptr ? plan_with_range(selector, args, plan_launch(j))
                                    : selector.plan(selector.selector, args, plan_launch(j)),
          "launching the selector");
  }

  void tally(const job& j, const split_common& common, const labelling& labels,
             outbox_list outboxes) {
    tally_args args{common, j.rows, labels.callable != nullptr, {}};
    for (int b = 0; b < outboxes.count; ++b) args.outboxes[b] = outboxes[b].size;
    const launch config{std::min(common.tiles.blocks, parts_.tally_segments), 0, j.stream, place};
    check(args.remember ? labels.tally(labels.callable, args, config)
                        : tally_array(labels.array, args, config),
          "launching the label function");
  }

  // Compacts, or only lists the kept rows, in one launch; unless the job needs a plan.
  bool try_sweep(const job& j, const selection& selector, bool moves) {
    sweep_args args;
    if (!prepare_sweep(device_, move_budget(), j, selector, moves, args)) return false;
    args.memory = parts_.memory;
    const launch config = on(args.tiles, j.stream);
    check(selector.range != nullptr ? sweep_with_range(selector, args, config)
                                    : selector.sweep(selector.selector, args, config),
          "launching the selector");
    return true;
  }

  // Fills in `args` for each batch of strips in turn, and calls launch(origins).
  template <class Launch>
  void for_each_move(const table_data& t, const budget& room, const integers& new_count,
                     move_args& args, Launch launch) {
    const int slice = room.slice_bytes(t);
    args.memory = parts_.memory;
    args.tiles =
        make_tiling(device_, room, payload_of(t),
                    rows_that_fit(room.pool_bytes, std::min<std::int64_t>(t.widest(), slice)));
    for_each_batch(t, {slice}, args.strips, [&](const strip_origin* origins, bool last) {
      args.new_count = last ? new_count : integers{};
      launch(origins);
    });
  }

  template <class Launch>
  void for_each_move(const job& j, move_args& args, Launch launch) {
    for_each_move(j.table, move_budget(), j.new_count, args, launch);
  }

  // It comes after the move, so that a verb that fails there writes no map.
  void write_maps(const job& j, arrangement order, const integers& new_count = {}) {
    if (!j.maps.any() && !new_count.given()) return;
    run(map_kernel, over_rows(j, threads * 4), map_args{parts_.memory, order, j.maps, new_count});
  }

  device_shape device_;
  std::unique_ptr<void, device_free> owned_;
  layout parts_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<backend> make_device_backend(const limits& serves, void* borrowed) {
  return std::make_unique<gpu::device_backend>(serves, borrowed);
}

std::size_t device_scratch_bytes(const limits& serves) {
  return gpu::layout(serves, nullptr).bytes;
}

}  // namespace keepif::detail
