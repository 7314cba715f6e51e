// Whether a job can be done by a sweep, and launching one.
#include "backend.hpp"
#include "core/memory_map.hpp"

namespace keepif::detail::gpu {

namespace {

// A sweep writes new_to_old for the rows that it tests, and no other map.
bool maps_allow_sweep(const job& j) {
  if (j.maps.old_to_new.given()) return false;
  return !j.maps.new_to_old.given() || (j.rows.first_row == 0 && !j.rows.first_row_at.given());
}

// The input must be staged like a column, and nothing that the sweep stores may change it.
bool can_stage(const job& j, const input& in, bool column) {
  const integers& map = j.maps.new_to_old;
  if (region_of(j.table, in).overlaps({map.data, map.bytes * j.table.capacity()})) return false;
  return in.alignment <= line_bytes && (column || !(in.written || straddles_column(j.table, in)));
}

// Fills in all of `args` but the scratch, or returns false if the job needs a plan instead.
bool prepare_sweep(const device_shape& device, const budget& room, const job& j,
                   const selection& selector, bool moves, sweep_args& args) {
  const table_view& t = j.table;
  const auto inputs = static_cast<int>(selector.inputs.size());
  if (!maps_allow_sweep(j) || t.capacity() == 0 || inputs > max_strips) return false;
  payload load = moves ? payload_of(t) : payload{t.capacity(), 0, 0};
  std::int64_t input_bytes = 0;
  args.written = args.external = 0;
  for (int i = 0; i < inputs; ++i) {
    const input& in = selector.inputs[i];
    const bool column = is_column(t, in);
    if (!can_stage(j, in, column)) return false;
    input_bytes += in.bytes;
    args.written |= std::uint64_t{in.written} << i;
    if (moves && column) continue;
    args.external |= std::uint64_t{1} << i;
    load = {load.capacity, load.row_bytes + in.bytes, load.strips + 1};
  }

  const std::int64_t widest = moves ? t.widest() : 0;
  const int max_rows = std::min(rows_that_fit(room.pool_bytes, input_bytes, inputs),
                                rows_that_fit(room.pool_bytes, widest));
  const std::int64_t bytes = t.capacity() * t.row_bytes;
  const bool narrow_key = args.written == 0 && input_bytes * tuning.narrow_key_ratio < widest &&
                          bytes > tuning.large_table_bytes;
  const bool narrow_rows = moves && selector.comparison != nullptr &&
                           t.row_bytes <= tuning.narrow_row_bytes &&
                           bytes > tuning.large_narrow_table_bytes;
  // A sweep has no bands, and no way with long rows that are not whole words.
  const bool wide =
      moves && (t.row_bytes > tuning.sweep_row_bytes ||
                (load.strips > tuning.sweep_strips && args.written == 0 &&
                 bytes > tuning.small_table_bytes) ||
                std::ranges::any_of(
                    t.planes.first(std::min<std::size_t>(t.planes.size(), max_strips)),
                    [](const plane& p) { return alignment_of(p) % 4 != 0 && has_long_rows(p); }));
  if (narrow_key || narrow_rows || wide) return false;
  if (load.strips > max_strips || max_rows < room.shortest_tile(t)) return false;

  args.table = j.rows;
  args.new_count = j.new_count;
  args.new_to_old = j.maps.new_to_old;
  args.stores = moves;
  args.always_lists = args.written != 0 || args.new_to_old.given();
  args.tiles = make_tiling(device, room, load, max_rows);
  args.stage_rows = rows_that_fit(room.pool_bytes, load.row_bytes, load.strips);
  args.tiles.sparse_fraction = sparse_fraction(t);
  clear(args.strips);
  for (const input& in : selector.inputs) {
    add_strip(args.strips, static_cast<char*>(in.data), in.bytes, static_cast<int>(in.bytes));
  }
  if (!moves) return true;
  for (const plane& p : t.planes) {
    if (!std::ranges::contains(selector.inputs, p.data, &input::data)) {
      add_strip(args.strips, p.data, p.bytes, static_cast<int>(p.bytes));
    }
  }
  return true;
}

}  // namespace

bool device_backend::try_sweep(const job& j, const selection& selector, bool moves) {
  builtin_room room;
  const erased_callable callable = callable_of(selector, room);
  sweep_args args;
  if (callable.sweep == nullptr || may_add_rows(callable, j.table) || is_heavy(callable) ||
      !prepare_sweep(device_, budget_of(*callable.sweep), j, selector, moves, args)) {
    return false;
  }
  args.memory = parts_.memory;
  run(*callable.sweep, {args.tiles.blocks, args.tiles.pool_bytes, j.stream}, &args,
      callable.object);
  return true;
}

}  // namespace keepif::detail::gpu
