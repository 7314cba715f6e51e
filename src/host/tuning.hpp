// Tuning values of the CPU back end.
#pragma once

#include <cstdint>

namespace keepif::detail::cpu::tuning {

// Work on fewer bytes than this stays on the calling thread, and no thread gets much less.
inline constexpr std::int64_t min_parallel_bytes = 4 << 20;
inline constexpr std::int64_t min_thread_bytes = 512 << 10;

// A team that waits this long for a thread has found the cores taken. A team that was cut for that
// reason tries twice the size after the second time.
inline constexpr int stall_microseconds = 1000;
inline constexpr int regrowth_microseconds = 250'000;
// How often a thread looks whether a round has ended, before it looks for shares to take over.
inline constexpr int round_polls = 1 << 14;

// A lone thread tests this many bytes of the selector's columns, and moves them while they are in
// the cache. It starts with the least, because a comparison goes faster once a row has been
// dropped.
inline constexpr std::int64_t min_part_bytes = 16 << 10;
inline constexpr std::int64_t max_part_bytes = 256 << 10;
// The same for an update on several threads, whose part should fit in the cache that they share.
inline constexpr std::int64_t shared_part_bytes = 8 << 20;

// Where two sides of a plan are packed, this much of a column stays in the cache for the second.
inline constexpr std::int64_t block_bytes = 32 << 10;
// A split's blocks are chunks. Those of up to this size are fetched a block ahead.
inline constexpr std::int64_t most_block_bytes = 256 << 10;
// A side with under one row in this many is listed and gathered.
inline constexpr int sparse_ratio = 10;

// A thread's share may be this much smaller or larger, if it can then start with a column.
inline constexpr double share_slack = 1.0 / 16;
// Threads slice wide rows between them if each then gets this many bytes of a row.
inline constexpr std::int64_t min_slice_bytes = 1024;
// The buffers of all threads, for a table of this capacity.
constexpr std::int64_t buffer_bytes(std::int64_t rows) { return 400'000 + rows / 5; }
// Fewer threads share columns than would get less than this for a buffer.
inline constexpr std::int64_t min_buffer_bytes = 16 << 10;
// A range that goes through a buffer whole should stay in its core's cache.
inline constexpr std::int64_t buffered_range_bytes = 64 << 10;

// Runs of adjacent rows are copied whole if on average they have this many bytes or rows. The
// second pair is for rows that the vector loops can pack.
inline constexpr float run_bytes = 1024;
inline constexpr float run_rows = 24;
inline constexpr float vector_run_bytes = 1024;
inline constexpr float vector_run_rows = 160;
// They are also copied whole where no more gaps than this are expected.
inline constexpr float few_gaps = 8;
// A plan of more rows than this is taken to come from memory.
inline constexpr std::int64_t cached_rows = 1 << 18;

// How far ahead the vector loops ask for memory: those that compare, those that shuffle, and the
// faster AVX-512 ones.
inline constexpr int key_prefetch_bytes = 1024;
inline constexpr int prefetch_bytes = 1024;
inline constexpr int far_prefetch_bytes = 2048;
// The plain loop asks only for rows of this size or more; for shorter ones, asking costs too much.
inline constexpr int min_fetched_bytes = 20;

// Rows that are tested, or moved one by one, at a time. A multiple of 64, and at most 65,536.
inline constexpr int chunk_rows = 2048;

}  // namespace keepif::detail::cpu::tuning
