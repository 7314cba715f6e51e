// Everything that the host can see to be wrong with a call, checked before any work is queued.
// keepif::mpi uses those that are exported.
#pragma once

#include <keepif/detail/call.hpp>

#include "backend.hpp"

namespace keepif::detail {

// The back end of a workspace that is ready for a verb.
KEEPIF_API backend& ready(backend* ws);

// Checks that `t` is in the workspace's memory space and apart from its scratch.
KEEPIF_API void check_table(backend& ws, const table_data& t, int id = table_id::main);

// Checks that the workspace was sized for `t`.
KEEPIF_API void check_fits(const backend& ws, const table_data& t);

// Checks tables that exchange rows with `t`: outboxes, or the source (`first_id`) of an append.
void check_partners(backend& ws, const table_data& t, outbox_list partners, int first_id = 0);

KEEPIF_API void check_inputs(backend& ws, const table_data& t, const input* inputs, int count);

// Checks the table and the options of a filtering verb. `dropped` is a further count to write.
job check_call(backend& ws, const call& c, outbox_list outboxes = {}, const integers& dropped = {});

// Whether an input is exactly one of the table's planes.
bool is_column(const table_data& t, const input& in);

// Whether an input shares memory with a column without being that column.
bool straddles_column(const table_data& t, const input& in);

}  // namespace keepif::detail
