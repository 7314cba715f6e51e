// What an appender holds, and how it gets on with a verb whose callable uses it.
#pragma once

#include <cstdint>

#include <keepif/detail/atomics.hpp>
#include <keepif/detail/cuda/arch/widths.hpp>
#include <keepif/detail/extent.hpp>

namespace keepif::detail {

// All blocks of a GPU kernel must see the same count and the same `failed` flag, however late they
// start. So while a kernel runs a user's callable, a claim changes neither.
struct running_verb {
  // Marks a kernel that reads a copy of the count, so that rows of its table may be claimed.
  static constexpr unsigned long long reads_a_copy = 1;
  // Set in `departures` by a claim that was refused. The last block out then sets `failed`.
  static constexpr unsigned long long refused_bit = 1 << 16;

  // The address of the count that the kernel reads, or reads_a_copy; 0 between such kernels.
  alignas(gpu::line_bytes) unsigned long long table;
  alignas(gpu::line_bytes) unsigned long long departures;  // see gpu::launch
};

struct append_target {
  // A verb looks for this and its count's address in the bytes of a callable. If they are there, it
  // takes the path that lets the callable add rows.
  static constexpr std::uint64_t signature = 0x2b6669706565'6b2b;

  std::uint64_t marker = signature;
  extent table;
  error_record* errors = nullptr;
  running_verb* running = nullptr;  // null on the host

  // `Count` is unsigned, so that it wraps.
  template <class Count>
  [[nodiscard]] KEEPIF_HOST_DEVICE std::int64_t claim() const {
    const auto address = reinterpret_cast<unsigned long long>(table.count.data);
    const unsigned long long tested = table_being_tested();
    if (tested == address) {
      store_relaxed(&errors->refused.unexpected, 1);
      return refuse(true);
    }
    auto* count = static_cast<Count*>(table.count.data);
    const Count row = fetch_add(count, Count{1});
    if (row < static_cast<Count>(table.capacity)) return static_cast<std::int64_t>(row);

    // Only claims past the capacity are taken back, so the count settles at the capacity.
    fetch_add(count, ~Count{0});
    const bool first_table = set_once(&errors->refused.table, address) == address;
    if (first_table) store_relaxed(&errors->refused.capacity, table.capacity);
    fetch_add(first_table ? &errors->refused.rows : &errors->refused.other_rows, 1ULL);
    return refuse(tested != 0);
  }

 private:
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): not on the device
  [[nodiscard]] KEEPIF_HOST_DEVICE unsigned long long table_being_tested() const {
#ifdef __CUDA_ARCH__
    if (running != nullptr) return *static_cast<volatile unsigned long long*>(&running->table);
#endif
    return 0;
  }

  [[nodiscard]] KEEPIF_HOST_DEVICE std::int64_t refuse([[maybe_unused]] bool in_verb) const {
#ifdef __CUDA_ARCH__
    if (in_verb) atomicOr(&running->departures, running_verb::refused_bit);
#endif
    if (!in_verb) store_relaxed(&errors->failed, 1);
    return -1;
  }
};

}  // namespace keepif::detail
