// Launching the pass that decides a verb: a plan, or a count of labels.
#include <bit>
#include <cstring>

#include "builtin.cuh"

namespace keepif::detail::gpu {

namespace {

[[maybe_unused]] const bool mask_loaded = preload<row_function<stayed>>();

erased_callable erase_mask(const scratch& memory, builtin_room& room) {
  return erase_builtin(row_function<stayed>{{{}, memory.mask, &memory.state->summary}, true, {}},
                       room);
}

// Makes a pass follow the one before: it starts at the same row, and stops only if that one did.
void resume(pass_args& pass) {
  pass_summary& summary = pass.memory.state->summary;
  pass.table.first_row_at = integer_at(&summary.rows.begin);
  pass.table.first_row = 0;
  pass.stop = &summary.stopped;
}

// Makes a pass read another count, and commit none.
void look_only(pass_args& pass, std::int64_t* count) {
  pass.table.table.count = integer_at(count);
  pass.tested = running_verb::reads_a_copy;
  pass.outboxes = 0;
  pass.new_count = pass.dropped = {};
}

}  // namespace

bool may_add_rows(const erased_callable& callable, const table_view& t) {
  const append_target wanted{.table = t.size};
  constexpr std::size_t bytes = sizeof wanted.marker + sizeof wanted.table.count.data;
  return callable.bytes >= sizeof wanted &&
         memmem(callable.object, callable.bytes, &wanted, bytes) != nullptr;
}

pass_args device_backend::pass_of(const job& j) const {
  const auto tested = reinterpret_cast<unsigned long long>(j.table.size.count.data);
  return {parts_.memory, j.rows, &state().errors.failed, tested, 0, j.new_count, {}};
}

void device_backend::first_pass(const job& j, const grid& on, pass_args& pass,
                                const erased_callable& callable, const erased_callable& again) {
  if (!may_add_rows(callable, j.table))
    return run(*callable.first_pass, on, &pass, callable.object);
  note(path::births);
  const pass_args deciding = pass;
  size_async(j.table.size, integer_at(&state().count_copy), j.stream);
  look_only(pass, &state().count_copy);
  run(*callable.first_pass, on, &pass, callable.object);
  resume(pass = deciding);
  run(*again.first_pass, on, &pass, again.object);
}

grid device_backend::plan_grid(const job& j, const erased_callable& callable, bool writes,
                               plan_args& args) const {
  // A thread can overlap only the rows of a light callable that writes nothing.
  const int rows_each = writes || is_heavy(callable) ? 1 : tuning.plan_unroll;
  args.step_shift = std::countr_zero(static_cast<unsigned>(rows_each));
  const int resident = facts_of(*callable.first_pass).blocks_per_sm;
  return over_rows(j, {tuning.plan.threads, std::clamp(resident, 1, tuning.plan.blocks_per_sm)},
                   rows_each);
}

void device_backend::plan(const job& j, const selection& selector, const table_view* outbox,
                          const integers& dropped) {
  note(path::plan);
  plan_args args{pass_of(j), 0, outbox != nullptr ? outbox->as_partner() : partner{}};
  args.pass.outboxes = outbox != nullptr ? 1 : 0;
  args.pass.dropped = dropped;
  builtin_room rooms[2];
  const erased_callable callable = callable_of(selector, rooms[0]);
  first_pass(j, plan_grid(j, callable, std::ranges::any_of(selector.inputs, &input::written), args),
             args.pass, callable, erase_mask(parts_.memory, rooms[1]));
}

void device_backend::plan_from_mask(const job& j) {
  plan_args args{pass_of(j), 0, {}};
  look_only(args.pass, &state().summary.rows.end);
  resume(args.pass);
  builtin_room room;
  const erased_callable mask = erase_mask(parts_.memory, room);
  run(*mask.first_pass, plan_grid(j, mask, false, args), &args, mask.object);
}

}  // namespace keepif::detail::gpu
