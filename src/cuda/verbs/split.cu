// Split: count the labels, then route each tile's rows to the outboxes and slide the rest.
#include "core/key_width.hpp"
#include "cuda/builtin.cuh"
#include "cuda/move.cuh"
#include "cuda/routes.cuh"

namespace keepif::detail::gpu {

namespace {

template <class Bits>
struct read_label : builtin {
  const Bits* labels;

  __device__ Bits operator()(std::int64_t row) const { return labels[row]; }
};

// The labels that a callable gave in the last first pass.
struct recall_label : builtin {
  stayed stays;
  const std::int8_t* remembered;

  __device__ int operator()(std::int64_t row) const { return stays(row) ? stay : remembered[row]; }
};

template <class Bits>
using reading = label_function<read_label<Bits>, plain_labels>;
using recalling = label_function<recall_label, plain_labels>;

[[maybe_unused]] const bool loaded =
    preload<reading<std::uint8_t>, reading<std::uint16_t>, reading<std::uint32_t>,
            reading<std::uint64_t>, recalling>();

erased_callable callable_of(const labelling& labels, builtin_room& room) {
  if (labels.callable) return labels.callable;
  return with_key_width(labels.array.bytes, [&]<class Bits>(Bits /*width*/) {
    return erase_builtin(reading<Bits>{{{}, static_cast<const Bits*>(labels.array.data)}, {}},
                         room);
  });
}

constexpr int max_targets = 256;  // strips times outboxes, a launch

struct route_args {
  scratch memory;
  split_layout split;
  const void* labels;
  int label_bytes;
  strip_list strips;
  char* targets[max_targets];  // [strip][outbox]
};

// The labels may be a column. A tile reads its own before it posts, so none is overwritten yet.
__device__ void route_tile(const route_args& args, const move_start& start, std::uint32_t index) {
  __shared__ tile_routes routes;
  const split_layout& split = args.split;
  const strip_list& strips = args.strips;
  const std::int64_t first = start.first_of(index);
  const std::int64_t passed = first - start.first;
  const tile<true> rows(strips, split.tiles, first, start.summary.rows.end, start.rows_per_tile);
  const thread_rows own(rows.rows);
  const mask_word stays = own.load(args.memory.mask + passed / word_bits);
  routes.read(split, *args.memory.state, start.summary.segment_size, index, rows.rows);
  if (routes.shift == 0 && routes.kept == rows.rows) return;

  // If the sort fits behind the first stage, that is loaded meanwhile.
  const stage part = rows.stage_from(0, strips.count);
  const int behind = rows.stage_offset() + strips.footprint(0, part.last, rows.full_rows);
  const bool fits = behind + (rows.rows - routes.kept) * sort_row_bytes <= rows.pool_bytes;
  if (fits) rows.load(part);
  const bit_count staying = mover::count_bits(stays);
  own.list(stays, staying.before_warp, staying.total, true);
  __syncthreads();
  if (routes.kept < rows.rows) {
    routes.sort_by_bin(rows.rows, split.bins(), fits ? behind : rows.stage_offset(), [&](int row) {
      return bin_of(label_at(args.labels, args.label_bytes, first + row), split.outboxes);
    });
  }

  if (!fits) rows.load(part);
  const int unmoved = routes.shift == 0 ? leading_kept(routes.kept) : 0;
  handshake peers{{args.memory.status, start.tag}, index};
  peers.watch(uniform_tiles(start.rows_per_tile), passed - routes.shift, routes.kept);
  peers.exchange(part.last);
  // Run 0 stays, and the others go to the outboxes.
  slide(rows, part, strips.count, peers, split.outboxes + 1, [&](int s, int i) -> run {
    if (i == 0) {
      return {unmoved, routes.kept - unmoved,
              view_of(strips, s).from(first - routes.shift + unmoved)};
    }
    const view outbox{args.targets[s * split.outboxes + i - 1], strips.at[s].pitch};
    return {routes.from[i - 1], routes.rows[i - 1], outbox.from(routes.to[i - 1])};
  });
}

KEEPIF_KERNEL(tuning.move) route_rows(const __grid_constant__ route_args args) {
  __shared__ move_start start;
  const auto all_rows = [](const pass_summary& found) {
    return moving_rows{found.rows.begin, found.rows.end - found.rows.begin};
  };
  launch<mover> own(
      args.memory, start, [&] { start.read(args.memory, args.split.tiles, all_rows); },
      warm(args.strips));
  move_tiles(own, start, [&](std::uint32_t index) { route_tile(args, start, index); });
}

const library_kernel route_kernel(route_rows, tuning.move);

}  // namespace

// Both passes cut the table into the same tiles.
split_layout device_backend::split_layout_of(const job& j, table_list outboxes, int& slice) const {
  const auto count = static_cast<int>(outboxes.size());
  budget room = budget_of(route_kernel);
  room.tiles = std::min(room.tiles, parts_.tile_count_slots / (count + 1));
  slice = room.slice_bytes(j.table);
  const int rows =
      std::min(room.longest_tile(j.table, slice), rows_that_fit(room.pool_bytes, sort_row_bytes));
  return {parts_.segments, parts_.tile_counts,
          make_tiling(device_, room, payload_of(j.table), rows), count};
}

void device_backend::count_labels(const job& j, const labelling& labels, table_list outboxes) {
  const profiler_scope scope("keepif::split (count)");
  note(path::count_labels);
  int slice = 0;
  count_args args{pass_of(j),
                  split_layout_of(j, outboxes, slice),
                  labels.callable ? parts_.labels : nullptr,
                  {}};
  args.pass.outboxes = args.split.outboxes;
  for (std::size_t b = 0; b < outboxes.size(); ++b) args.outboxes[b] = outboxes[b].as_partner();
  builtin_room rooms[2];
  const recalling again{{{}, {{}, parts_.memory.mask, &state().summary}, parts_.labels}, {}};
  first_pass(j, {std::min(args.split.tiles.blocks, parts_.segment_slots), 0, j.stream}, args.pass,
             callable_of(labels, rooms[0]), erase_builtin(again, rooms[1]));
}

void device_backend::route(const job& j, const labelling& labels, table_list outboxes) {
  const profiler_scope scope("keepif::split (route)");
  int slice = 0;
  route_args args;
  args.memory = parts_.memory;
  args.split = split_layout_of(j, outboxes, slice);
  args.labels = labels.callable ? parts_.labels : labels.array.data;
  args.label_bytes = labels.callable ? 1 : static_cast<int>(labels.array.bytes);
  const strip_rule rule{slice, std::min(max_strips, max_targets / std::max(args.split.outboxes, 1)),
                        labels.array.data};
  for_each_launch(j.table, rule, args.strips, [&](const strip_origin* origins) {
    char** target = args.targets;
    for (int s = 0; s < args.strips.count; ++s) {
      for (const table_view& outbox : outboxes) *target++ = origins[s].in(outbox);
    }
    run(route_kernel, grid_of(args.split.tiles, j.stream), &args);
  });
  if (j.maps.any()) plan_from_mask(j);
  write_maps(j, arrangement::stable);
}

}  // namespace keepif::detail::gpu
