// Tuning values of the CPU back end.
#pragma once

#include <cstdint>

namespace keepif::detail::cpu::tuning {

// Work on fewer bytes than this stays on the calling thread, and no thread gets much less.
inline constexpr std::int64_t min_parallel_bytes = 4 << 20;
inline constexpr std::int64_t min_thread_bytes = 512 << 10;

// A lone thread tests this many bytes of keys, and moves their rows while they are in the cache.
inline constexpr std::int64_t part_bytes = 256 << 10;

// A thread packs this much of a column on its stack before it writes it out.
inline constexpr std::int64_t buffer_bytes = 64 << 10;

// Of 64 rows, runs are copied whole if there is at most one gap for this many bytes of a row.
inline constexpr int bytes_per_gap = 6;

// How far ahead the vector loops ask for memory: those that shuffle, and the faster AVX-512 ones.
inline constexpr int prefetch_bytes = 1024;
inline constexpr int far_prefetch_bytes = 4096;

// Rows that are tested, or moved one by one, in a batch. A multiple of 64, and at most 65,536.
inline constexpr int batch_rows = 2048;

}  // namespace keepif::detail::cpu::tuning
