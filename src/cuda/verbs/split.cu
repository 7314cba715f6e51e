// Split: count the labels, then route each tile's rows to the outboxes and slide the rest.
#include "core/key_width.hpp"
#include "core/memory_map.hpp"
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

[[maybe_unused]] const bool labels_loaded =
    preload<reading<std::uint8_t>, reading<std::uint16_t>, reading<std::uint32_t>,
            reading<std::uint64_t>, recalling>();

erased_callable callable_of(const labelling& labels, builtin_room& room) {
  if (labels.callable) return labels.callable;
  return with_key_width(labels.array.bytes, [&]<class Bits>(Bits /*width*/) {
    return erase_builtin(reading<Bits>{{{}, static_cast<const Bits*>(labels.array.data)}, {}},
                         room);
  });
}

// A callable is asked only once, and one band may overwrite a column before another has read it.
bool must_remember(const table_view& t, const labelling& labels) {
  return labels.callable || overlapping(t, region_of(t, labels.array)) != nullptr;
}

// The label in an array whose integers are `bytes` wide.
__device__ std::int64_t label_at(const void* array, int bytes, std::int64_t row) {
  if (bytes == 4) return static_cast<const std::int32_t*>(array)[row];
  if (bytes == 1) return std::int64_t{static_cast<const std::int8_t*>(array)[row]};
  if (bytes == 2) return static_cast<const std::int16_t*>(array)[row];
  return static_cast<const std::int64_t*>(array)[row];
}

constexpr int max_targets = 8 * max_strips;  // strips times outboxes, a launch

struct route_args {
  split_layout split;
  const void* labels;
  int label_bytes;
  move_args move;
  target_list<max_outboxes, max_targets> targets;
};

template <bool Wide>
__device__ void route_tile(const route_args& args, const move_start<Wide>& start) {
  __shared__ tile_routes routes;
  const split_layout& split = args.split;
  const move_args& move = args.move;
  const work_item<Wide>& item = start.item;
  const tile<Wide> rows = start.rows(move);
  const std::int64_t first = rows.first;
  const std::int64_t passed = first - start.first;
  const thread_rows own(rows.rows);
  const mask_word stays = own.load(move.memory.mask + passed / word_bits);
  routes.read(split, *move.memory.state, start.summary.segment_size, item.tile, rows.rows);
  if (routes.shift == 0 && routes.kept == rows.rows) return;

  // If the sort fits behind the first stage, that is loaded meanwhile.
  const stage part = rows.stage_from(item.strips.first, item.strips.last);
  const int behind =
      rows.stage_offset() + move.strips.footprint(part.first, part.last, rows.full_rows);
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
  handshake peers = start.peers(move);
  peers.watch(uniform_tiles(start.rows_per_tile), passed - routes.shift, routes.kept);
  peers.exchange(part.last);
  // Run 0 stays, and the others go to the outboxes.
  slide(rows, part, item.strips.last, peers, split.outboxes + 1, [&](int s, int i) -> run {
    if (i == 0) {
      return {unmoved, routes.kept - unmoved,
              item.column(move, s).from(first - routes.shift + unmoved)};
    }
    const view outbox = item.target(move, args.targets, s, i - 1, split.outboxes);
    return {routes.from[i - 1], routes.rows[i - 1], outbox.from(routes.to[i - 1])};
  });
}

template <bool Wide>
KEEPIF_KERNEL(tuning.move)
route_rows(const __grid_constant__ route_args args) {
  __shared__ move_start<Wide> start;
  const auto all_rows = [](const pass_summary& found) {
    return moving_rows{found.rows.begin, found.rows.end - found.rows.begin};
  };
  launch<mover> own(
      args.move.memory, start, [&] { start.read(args.move, all_rows); },
      warm(args.move) | args.label_bytes | skew(args.targets.data[8 * warp_index()]));
  move_items(own, args.move, start, [&] { route_tile(args, start); });
}

const move_kernel route_kernel{{route_rows<false>, tuning.move}, {route_rows<true>, tuning.move}};

}  // namespace

// All launches of both passes have the same tiles, which suit the launch with the most bands.
device_backend::split_cut device_backend::cut_for_split(const job& j, table_list outboxes) const {
  const table_view& t = j.table;
  const auto count = static_cast<int>(outboxes.size());
  const budget all = budget_of(route_kernel.wide);
  budget room{all.pool_bytes, std::min(all.tiles, parts_.tile_count_slots / (count + 1))};
  // A warp stores its strips' runs one after another, so a small table gets a warp for each run.
  const std::int64_t strips =
      std::ssize(t.planes) * (t.capacity() / tuning.split_tile_rows + 1) / device_.move_blocks + 1;
  band_rule rule(device_, all, t, room.slice_bytes(t), max_capacity,
                 static_cast<int>(std::min<std::int64_t>(strips, tuning.band_strips)));
  rule.most_strips = std::min(max_strips, max_targets / std::max(count, 1));
  const int rows = std::min(room.longest_tile(t, rule.slice_bytes),
                            rows_that_fit(room.pool_bytes, sort_row_bytes));
  rule.most_bands = static_cast<int>(
      std::clamp<std::int64_t>(all.tiles / (t.capacity() / rows + 1), 1, rule.most_bands));

  int bands = 1;
  payload load{t.capacity(), 0, 0};
  move_args args;
  for (band_cutter cut(t, rule, args); cut.next();) {
    if (args.bands.count < bands) continue;
    bands = args.bands.count;
    load = cut.widest_band();
  }
  room.tiles = std::min(room.tiles, all.tiles / bands);
  return {
      rule,
      {parts_.segments, parts_.tile_counts, band_tiling(device_, room, load, rows, bands), count}};
}

void device_backend::count_labels(const job& j, const labelling& labels, table_list outboxes) {
  const profiler_scope scope("keepif::split (count)");
  note(path::count_labels);
  count_args args{pass_of(j),
                  cut_for_split(j, outboxes).layout,
                  must_remember(j.table, labels) ? parts_.labels : nullptr,
                  {}};
  args.pass.outboxes = args.split.outboxes;
  for (std::size_t b = 0; b < outboxes.size(); ++b) args.outboxes[b] = outboxes[b].as_partner();
  builtin_room rooms[2];
  const recalling again{{{}, {{}, parts_.memory.mask, &state().summary}, parts_.labels}, {}};
  const erased_callable callable = callable_of(labels, rooms[0]);
  const tiling& tiles = args.split.tiles;
  const int resident =
      std::clamp<int>(facts_of(*callable.first_pass).blocks_per_sm, 1, tuning.count.blocks_per_sm);
  const auto blocks = std::min<std::int64_t>(
      {std::max<std::int64_t>(tiles.blocks, j.table.capacity() / tiles.max_rows + 1),
       device_.multiprocessors * resident, parts_.segment_slots});
  first_pass(j, {static_cast<int>(blocks), 0, j.stream}, args.pass, callable,
             erase_builtin(again, rooms[1]));
}

void device_backend::route(const job& j, const labelling& labels, table_list outboxes) {
  const profiler_scope scope("keepif::split (route)");
  const auto [rule, layout] = cut_for_split(j, outboxes);
  const bool remembered = must_remember(j.table, labels);
  route_args args;
  args.split = layout;
  args.labels = remembered ? parts_.labels : labels.array.data;
  args.label_bytes = remembered ? 1 : static_cast<int>(labels.array.bytes);
  args.move.memory = parts_.memory;
  args.move.tiles = layout.tiles;
  for (band_cutter cut(j.table, rule, args.move); cut.next();) {
    args.targets.aim(cut, args.move.strips.count, outboxes);
    const int blocks = share_blocks(device_, j.table.capacity(), args.move);
    run(route_kernel.suiting(cut), {blocks, layout.tiles.pool_bytes, j.stream}, &args);
  }
  if (j.maps.any()) plan_from_mask(j);
  write_maps(j, arrangement::stable);
}

}  // namespace keepif::detail::gpu
