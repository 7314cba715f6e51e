// How the blocks of a verb's second kernel join, draw their tiles and leave.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/protocol.cuh>

namespace keepif::detail::gpu {

struct block_start {
  std::uint64_t ticket;
  std::uint32_t tiles;
  std::uint32_t tag;
  int blocks;   // 0 if this block is spare
  bool failed;  // an error is recorded, so there are no tiles
};

// What one thread asks for in the same trip to memory as the first kernel's results. A core block
// always takes part, so it draws at once. If an error is recorded it still leaves in the usual way,
// which resets the ticket.
struct opening {
  bool core;
  std::uint64_t drawn;
  std::uint32_t tag;
  bool failed;

  __device__ opening(control& state, const tiling& limits)
      : core(static_cast<int>(blockIdx.x) < limits.core_blocks),
        drawn(core ? draw_ticket(state) : 0),
        tag(current_tag(state)),
        failed(has_failed(state)) {}

  // After an error, `rows` and `rows_per_tile` may be anything.
  __device__ block_start join(control& state, const tiling& limits, std::int64_t rows,
                              int rows_per_tile) const {
    const int all = players(limits, failed ? 0 : rows);
    const bool plays = static_cast<int>(blockIdx.x) < all;
    return {!core && plays ? draw_ticket(state) : drawn,
            failed ? 0 : static_cast<std::uint32_t>(divide_up<std::uint64_t>(rows, rows_per_tile)),
            tag, plays ? all : 0, failed};
  }
};

// A block with no more tickets to draw can leave before it moves its tile, which hides the commit.
// Every thread calls this, after a barrier. It does nothing under `last_tag`.
template <class Commit>
__device__ void leave_early(const scratch& memory, const block_start& start, Commit commit) {
  if (start.tag == last_tag || !is_leader()) return;
  release_fence();
  leave(*memory.state, start.tag, start.blocks, 0, commit);
}

// Calls body(index) for each tile that this block draws, if there is `any` work. The last block out
// calls commit().
template <class Body, class Commit>
__device__ void run_tiles(const scratch& memory, const block_start& start, bool any, Body body,
                          Commit commit) {
  const bool one_wave = start.tiles <= static_cast<std::uint32_t>(start.blocks);
  const auto commit_unless_failed = [&](std::int64_t /*sum*/) {
    if (!start.failed) commit();
  };
  if (one_wave) leave_early(memory, start, commit_unless_failed);
  for (std::uint64_t ticket = start.ticket; any && ticket < start.tiles;
       ticket = next_ticket(*memory.state)) {
    body(static_cast<std::uint32_t>(ticket));
    if (one_wave) break;
  }
  if (!one_wave || start.tag == last_tag)
    leave_when_finished(memory, start.tag, start.blocks, 0, commit_unless_failed);
}

}  // namespace keepif::detail::gpu
