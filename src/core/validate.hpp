// Everything that the host can see to be wrong with a call, checked before any work is queued.
// keepif::mpi uses what is exported.
#pragma once

#include <span>

#include <keepif/detail/call.hpp>

#include "backend.hpp"

namespace keepif::detail {

// Checks that a count or an index array is aligned, and can hold `largest`.
void check_integers(const integers& array, const char* name, std::int64_t largest);

// The call's back end, once its table is known to be in that memory space and apart from its
// scratch.
backend& workspace_of(const call& c);
// The same, ready for a verb.
KEEPIF_API backend& ready(const call& c);

// Checks tables that exchange rows with the call's: outboxes, or the source (`first_id`) of an
// append.
void check_partners(const call& c, table_list partners, int first_id = 0);

KEEPIF_API void check_inputs(const call& c, std::span<const input> inputs);

// Checks the options of a filtering verb. `dropped` is a further count to write.
KEEPIF_API job check_job(const call& c, table_list outboxes = {}, const integers& dropped = {});

// Checks a split, and runs it.
void split_views(const call& c, const labelling& labels, table_list outboxes);

// Room for the views of `count` outboxes. It throws if they are too many.
KEEPIF_API std::span<table_view> outbox_room(const call& c, std::size_t count);

}  // namespace keepif::detail
