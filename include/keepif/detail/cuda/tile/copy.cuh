// Coalesced copies of rows of any size and alignment. None touches a byte outside its rows.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/sync/block.cuh>
#include <keepif/detail/cuda/tile/strips.hpp>

namespace keepif::detail::gpu {

// The warps that share one copy.
struct team {
  int rank;  // of this warp
  int size;
};

// The position of an address in its cache line.
__device__ inline int skew(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % line_bytes);
}

__device__ inline bool within(int index, int size) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(size);
}

// Calls `body` with the largest word whose size divides everything that was or-ed into `bits`.
template <class Body>
__device__ void with_word(unsigned bits, Body body) {
  if (bits % 8 == 4) {
    body(std::uint32_t{});
  } else if (bits % 16 == 8) {
    body(uint2{});
  } else if (bits % 16 == 0) {
    body(uint4{});
  } else if (bits % 2 == 0) {
    body(std::uint16_t{});
  } else {
    body(std::uint8_t{});
  }
}

// Divides by multiplying. Exact while dividend * divisor < 2^31.
struct divisor {
  std::uint32_t magic;

  __device__ explicit divisor(int value) : magic(0x7fffffffU / static_cast<unsigned>(value) + 1) {}
  [[nodiscard]] __device__ int quotient(int dividend) const {
    return static_cast<int>(__umulhi(2U * static_cast<unsigned>(dividend), magic));
  }
};

// Runs write(i)(k, read(i + k)) for every item i + k, where k is a constant. A warp takes Unroll
// items a lane at a time, so that its reads are in flight together. It starts `lead` items
// early, which lets the caller align its accesses to cache lines.
template <int Unroll, class Read, class Write>
__device__ void transfer(team workers, int lead, int items, Read read, Write write) {
#pragma unroll 1
  for (int i = workers.rank * Unroll * warp_size + lane_index() - lead; i < items;
       i += workers.size * Unroll * warp_size) {
    decltype(read(0)) values[Unroll];
    // Reading the last item again costs less than a branch around each read.
#pragma unroll
    for (int k = 0; k < Unroll; ++k) {
      values[k] = read(static_cast<int>(min(static_cast<unsigned>(i + k * warp_size), items - 1U)));
    }
    const auto write_at = write(i);
#pragma unroll
    for (int k = 0; k < Unroll; ++k) {
      if (within(i + k * warp_size, items)) write_at(k * warp_size, values[k]);
    }
  }
}

// Words in flight in a thread.
template <class Word>
inline constexpr int unroll_for =
    sizeof(Word) > 4 ? tuning.gather_unroll / 2 : tuning.gather_unroll;

// Writes out[i] = read(i), a cache line at a time.
template <int Unroll, bool Shared = false, class Word, class Read>
__device__ void fill(team workers, Word* out, int words, Read read) {
  transfer<Unroll>(workers, skew(out) / static_cast<int>(sizeof(Word)), words, read, [&](int i) {
    return [at = Shared ? opaque_shared(out + i) : opaque_global(out + i)](int k, Word value) {
      at[k] = value;
    };
  });
}

// What is known of the place that copy_bytes writes to.
enum class bytes_to : std::uint8_t { global, shared, global_of_same_skew };

// Copies bytes between any addresses. The two ends go as single bytes, and the rest as aligned
// words, which are shifted together from two of the source if they must be.
template <bytes_to To>
__device__ void copy_bytes(team workers, char* to, const char* from, int bytes) {
  const int lag = To == bytes_to::global_of_same_skew ? 0 : (skew(from) - skew(to)) & 15;
  const int margin = lag % 4 == 0 ? 0 : 3;  // keeps those words within the source
  const int head = min(bytes, margin + ((-skew(to) - margin) & 15));
  const int vectors = max(bytes - head - margin, 0) / 16;
  const int at_tail = head + vectors * 16 + lane_index();
  const bool has_head = workers.rank == workers.size - 1 && lane_index() < head;
  const bool has_tail = workers.rank == workers.size - 1 && at_tail < bytes;
  // From global memory, the ends share their trip with the rest.
  constexpr bool early = To != bytes_to::global_of_same_skew;
  const char of_head = early && has_head ? from[lane_index()] : 0;
  const char of_tail = early && has_tail ? from[at_tail] : 0;

  const auto* in = reinterpret_cast<const std::uint32_t*>(from + head - lag % 4);
  if (vectors > 0 && lag == 0) {
    fill<unroll_for<uint4>, To == bytes_to::shared>(
        workers, reinterpret_cast<uint4*>(to + head), vectors,
        [&](int i) { return reinterpret_cast<const uint4*>(in)[i]; });
  } else if (vectors > 0 && lag % 4 == 0) {
    fill<unroll_for<std::uint32_t>, To == bytes_to::shared>(
        workers, reinterpret_cast<std::uint32_t*>(to + head), 4 * vectors,
        [&](int i) { return in[i]; });
  } else if (vectors > 0) {
    fill<unroll_for<uint4> / 2, To == bytes_to::shared>(
        workers, reinterpret_cast<uint4*>(to + head), vectors, [&, bits = lag % 4 * 8](int i) {
          const std::uint32_t* w = in + 4 * i;
          return uint4{shift_pair(w[0], w[1], bits), shift_pair(w[1], w[2], bits),
                       shift_pair(w[2], w[3], bits), shift_pair(w[3], w[4], bits)};
        });
  }
  if (has_head) to[lane_index()] = early ? of_head : from[lane_index()];
  if (has_tail) to[at_tail] = early ? of_tail : from[at_tail];
}

// Copies the rows with a warp for each and returns true, if they are long for their alignment.
template <bytes_to Space, class From, class To>
__device__ bool copy_if_long(team workers, int rows, int row_bytes, unsigned alignment, From from,
                             To to) {
  if (!is_long_row(row_bytes, alignment)) return false;
#pragma unroll 1
  for (int row = workers.rank; row < rows; row += workers.size) {
    copy_bytes<Space>({0, 1}, to(row), from(row), row_bytes);
  }
  return true;
}

// Starts to copy `bytes` from global memory to shared memory of the same skew.
__device__ inline void stage_bytes(team workers, char* to, const char* from, int bytes) {
  constexpr int unroll = tuning.gather_unroll;
  constexpr int warp_bytes = warp_size * 16;
  const int starts = max(bytes - 15, 0);  // of whole vectors
#pragma unroll 1
  for (int i = (workers.rank * unroll * warp_size + lane_index()) * 16 - skew(from); i < starts;
       i += workers.size * unroll * warp_bytes) {
    char* out = opaque_shared(to + i);
    const char* in = opaque_global(from + i);
#pragma unroll
    for (int k = 0; k < unroll * warp_bytes; k += warp_bytes) {
      if (within(i + k, starts)) start_copy<16>(out + k, in + k);
    }
  }
  const int alignment = skew(from) | bytes;
  if (alignment % 16 == 0 || workers.rank != workers.size - 1) return;
  // Half of a warp takes the bytes before the first vector, and half those after the last.
  const int head = min(bytes, -skew(from) & 15);
  const bool at_head = lane_index() < 16;
  const int i = at_head ? lane_index() : head + ((bytes - head) & ~15) + lane_index() - 16;
  if (i >= (at_head ? head : bytes)) return;
  if (alignment % 4 != 0) {
    to[i] = from[i];
  } else if (i % 4 == 0) {
    start_copy<4>(to + i, from + i);
  }
}

// Starts to copy row from(i), wherever it is, to the i-th row at `to` in shared memory. `alignment`
// is the or of all that the rows' addresses are made from. Only a kernel for `Wide` rows looks for
// long ones.
template <bool Wide, class From>
__device__ void stage_rows(team workers, char* to, int rows, int row_bytes, unsigned alignment,
                           From from) {
  // Larger words are copied without waiting, which is worth more.
  if (const unsigned all = alignment | skew(to) | row_bytes;
      Wide && all % 4 != 0 &&
      copy_if_long<bytes_to::shared>(workers, rows, row_bytes, all, from,
                                     [&](int row) { return to + row * row_bytes; })) {
    return;
  }
  with_word(alignment | skew(to) | row_bytes, [&](auto word) {
    using Word = decltype(word);
    const auto per_row = static_cast<int>(row_bytes / sizeof(Word));
    const divisor by_row(per_row);
    Word* out = opaque_shared(reinterpret_cast<Word*>(to));
    const auto source = [&](int i) {
      const int row = by_row.quotient(i);
      return reinterpret_cast<const Word*>(from(row)) + (i - row * per_row);
    };
    if constexpr (sizeof(Word) >= 4) {
#pragma unroll 2
      for (int i = workers.rank * warp_size + lane_index(); i < rows * per_row;
           i += workers.size * warp_size) {
        start_copy<sizeof(Word)>(out + i, source(i));
      }
    } else {
      fill<tuning.gather_unroll / 2, true>(workers, out, rows * per_row,
                                           [&](int i) { return *source(i); });
    }
  });
}

// Writes out[i + k] = in[near(i)(k)]. Words under four bytes are stored four bytes at a time; for
// others, k is always 0.
template <class Word, class Near>
__device__ void gather_words(team workers, Word* out, const Word* in, int words, Near near) {
  constexpr int size = sizeof(Word);
  if constexpr (size >= 4) {
    fill<unroll_for<Word>>(workers, out, words, [&](int i) { return in[near(i)(0)]; });
  } else {
    constexpr int pack = 4 / size;
    const int head = min(words, (-skew(out) & 3) / size);
    const int packs = (words - head) / pack;
    auto* packed = reinterpret_cast<std::uint32_t*>(out + head);
    const auto read_pack = [&](int i) {
      const auto source = near(head + i * pack);
      std::uint32_t value = 0;
#pragma unroll
      for (int k = 0; k < pack; ++k) value |= std::uint32_t{in[source(k)]} << (8 * size * k);
      return value;
    };
    if (packs > 0) fill<tuning.gather_unroll / pack>(workers, packed, packs, read_pack);
    const int i = lane_index() < head ? lane_index() : lane_index() + packs * pack;
    if (workers.rank == workers.size - 1 && i < words) out[i] = in[near(i)(0)];
  }
}

// Writes the staged rows that `list` names, at least one, to adjacent rows at `out`. A row is
// copied as words, so rows of any size coalesce.
__device__ inline void gather_rows(team workers, char* out, const char* staged,
                                   const std::uint16_t* list, int rows, int row_bytes) {
  with_word(skew(out) | skew(staged) | row_bytes, [&](auto word) {
    using Word = decltype(word);
    const auto gather = [&](int words, auto near) {
      gather_words(workers, reinterpret_cast<Word*>(out), reinterpret_cast<const Word*>(staged),
                   words, near);
    };
    if (row_bytes == sizeof(Word)) {
      return gather(rows, [&](int i) { return [=](int k) { return list[i + k]; }; });
    }
    const auto per_row = static_cast<int>(row_bytes / sizeof(Word));
    const divisor by_row(per_row);
    const auto source = [=](int i) {
      const int row = by_row.quotient(i);
      return i + (list[row] - row) * per_row;
    };
    if (sizeof(Word) > 1 || per_row == 2) {
      return gather(rows * per_row, [=](int i) { return [=](int k) { return source(i + k); }; });
    }
    // Four bytes lie in two rows at most, so two look-ups serve them.
    if constexpr (sizeof(Word) == 1) {
      gather(rows * per_row, [=](int i) {
        const int left = (by_row.quotient(i) + 1) * per_row - i;
        const int first = source(i);
        const int last = source(min(i + 3, rows * per_row - 1)) - 3;
        return [=](int k) { return (k == 0 || (k < 3 && k < left) ? first : last) + k; };
      });
    }
  });
}

// Copies row from(i) to row to(i), wherever they are; there is at least one. `alignment` is the or
// of all that the addresses are made from.
template <bool Wide = true, class From, class To>
__device__ void copy_rows(team workers, int rows, int row_bytes, unsigned alignment, From from,
                          To to) {
  alignment |= row_bytes;
  if (Wide && copy_if_long<bytes_to::global>(workers, rows, row_bytes, alignment, from, to)) return;
  with_word(alignment, [&](auto word) {
    using Word = decltype(word);
    const auto per_row = static_cast<int>(row_bytes / sizeof(Word));
    const divisor by_row(per_row);
    const auto at = [&](auto row_address, int i) {
      const int row = by_row.quotient(i);
      return reinterpret_cast<Word*>(row_address(row)) + (i - row * per_row);
    };
    transfer<unroll_for<Word> / 2>(
        workers, 0, rows * per_row, [&](int i) { return *at(from, i); },
        [&](int i) { return [&, i](int k, Word value) { *at(to, i + k) = value; }; });
  });
}

}  // namespace keepif::detail::gpu
