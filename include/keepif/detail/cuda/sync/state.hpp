// What kernels keep in the workspace. A graph replays the same arguments, so all that changes from
// one launch to the next lives here.
#pragma once

#include <cstdint>

#include <keepif/detail/append_target.hpp>
#include <keepif/detail/cuda/tuning.hpp>
#include <keepif/detail/labelling.hpp>
#include <keepif/detail/path.hpp>

namespace keepif::detail::gpu {

inline constexpr int max_grid = 1024;
inline constexpr int max_strips = 64;  // a launch
// Status words are laid out a page at a time.
inline constexpr int status_page = max_grid * tuning.status_stride;
// A plan keeps a running count for every sample of its mask.
inline constexpr int sample_words = 4;
inline constexpr int sample_rows = sample_words * word_bits;
inline constexpr int max_plan_segments = tuning.plan.threads * 4;

// What a verb's first pass found. Its later kernels go by this, and read no count.
struct pass_summary {
  row_range rows;
  std::int64_t kept;           // the new count
  std::int64_t first_dropped;  // of a plan; rows.end if none is
  std::uint32_t segment_size;  // in words of a plan, or tiles of a split
  int stopped;                 // by an error, so nothing may move

  [[nodiscard]] KEEPIF_HOST_DEVICE std::int64_t dropped() const { return rows.end - kept; }
};

// All zero is the starting state. What every block updates or polls has a cache line to itself.
struct control {
  alignas(line_bytes) unsigned long long tickets;  // see drawn_ticket
  running_verb running;
  alignas(line_bytes) int decision;  // partition's: see there
  alignas(line_bytes) error_record errors;
  alignas(line_bytes) pass_summary summary;
  std::int64_t outbox_rows[max_outboxes];  // before the verb
  std::int64_t count_copy;                 // from before a callable added rows
  alignas(line_bytes) path_record paths;
};

struct scratch {
  control* state;
  std::uint64_t* status;        // a word a tile
  std::int64_t status_slots;    // a multiple of status_page
  mask_word* mask;              // the plan: a bit a row,
  std::uint32_t* sample_kept;   // the kept rows of its segment before each sample,
  std::int64_t* segment_start;  // and where each segment's kept rows go
};

}  // namespace keepif::detail::gpu
