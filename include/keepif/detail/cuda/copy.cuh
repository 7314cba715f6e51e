// Coalesced copies of rows of any size and alignment. None touches a byte outside its rows.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <type_traits>

#include <keepif/detail/cuda/block.cuh>

namespace keepif::detail::gpu {

// The whole warps that share one copy.
struct team {
  int rank;
  int size;
};

// The position of an address in its cache line.
__device__ inline int skew(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % line_bytes);
}

// A thread's first item, when items start `items_into_line` into a cache line and each warp is to
// cover whole lines.
__device__ inline int first_item(team crew, int items_into_line) {
  const int item = crew.rank - items_into_line;
  return item < 0 ? item + crew.size : item;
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

// Runs write(i, read(i)) for this thread's items, with several reads in flight.
template <class Read, class Write>
__device__ void transfer(int first, int end, int step, Read read, Write write) {
  constexpr int unroll = sizeof(read(0)) < 16 ? tuning::gather_unroll : 2;
  int i = first;
#pragma unroll 1
  for (; i + (unroll - 1) * step < end; i += unroll * step) {
    decltype(read(0)) values[unroll];
#pragma unroll
    for (int k = 0; k < unroll; ++k) values[k] = read(i + k * step);
#pragma unroll
    for (int k = 0; k < unroll; ++k) write(i + k * step, values[k]);
  }
#pragma unroll 1
  for (; i < end; i += step) write(i, read(i));
}

// Starts to copy `bytes` from global memory to shared memory of the same skew.
__device__ inline void stage_bytes(team crew, char* to, const char* from, int bytes) {
  const int head = min(bytes, -skew(from) & 15);
  const int tail = head + ((bytes - head) & ~15);
#pragma unroll 2
  for (int i = head + 16 * first_item(crew, skew(from + head) / 16); i < tail;
       i += 16 * crew.size) {
    __pipeline_memcpy_async(to + i, from + i, 16);
  }
  // The ragged ends, 16 lanes each.
  const int i = crew.rank < 16 ? crew.rank : tail + crew.rank - 16;
  if (i >= (crew.rank < 16 ? head : bytes)) return;
  if ((skew(from) | bytes) % 4 != 0) {
    to[i] = from[i];
  } else if (crew.rank % 4 == 0) {
    __pipeline_memcpy_async(to + i, from + i, 4);
  }
}

// Writes out[i] = staged[source(i)]. Words under four bytes are stored four bytes at a time.
template <class Word, class Source>
__device__ void gather_words(team crew, Word* out, const Word* staged, int words, Source source) {
  if constexpr (sizeof(Word) >= 4) {
    transfer(
        first_item(crew, skew(out) / static_cast<int>(sizeof(Word))), words, crew.size,
        [&](int i) { return staged[source(i)]; }, [&](int i, Word value) { out[i] = value; });
  } else {
    constexpr int size = sizeof(Word);
    constexpr int pack = 4 / size;
    const int head = min(words, (-skew(out) & 3) / size);
    const int packs = (words - head) / pack;
    auto* packed = reinterpret_cast<std::uint32_t*>(out + head);
#pragma unroll 2
    for (int i = first_item(crew, skew(packed) / 4); i < packs; i += crew.size) {
      std::uint32_t value = 0;
#pragma unroll
      for (int k = 0; k < pack; ++k) {
        value |= std::uint32_t{staged[source(head + i * pack + k)]} << (8 * size * k);
      }
      packed[i] = value;
    }
    const int i = crew.rank < head ? crew.rank : crew.rank + packs * pack;
    if (i < words) out[i] = staged[source(i)];
  }
}

// Writes the staged rows that `list` names to adjacent rows at `out`. A row is a run of words, so
// rows of any size coalesce.
__device__ inline void gather_rows(team crew, char* out, const char* staged,
                                   const std::uint16_t* list, int rows, int row_bytes) {
  with_word(skew(out) | skew(staged) | row_bytes, [&](auto word) {
    using Word = decltype(word);
    const int per_row = row_bytes / static_cast<int>(sizeof(Word));
    const auto gather = [&](auto source) {
      gather_words(crew, reinterpret_cast<Word*>(out), reinterpret_cast<const Word*>(staged),
                   rows * per_row, source);
    };
    if (per_row == 1) {
      gather([&](int i) { return list[i]; });
    } else {
      gather([&, by_row = divisor(per_row)](int i) {
        const int row = by_row.quotient(i);
        return i + (list[row] - row) * per_row;
      });
    }
  });
}

// Copies row from(i) to row to(i), wherever they are. `alignment` is the or of all that the
// addresses are made from.
template <class From, class To>
__device__ void copy_rows(team crew, int rows, int row_bytes, unsigned alignment, From from,
                          To to) {
  with_word(alignment | static_cast<unsigned>(row_bytes), [&](auto word) {
    using Word = decltype(word);
    const int per_row = row_bytes / static_cast<int>(sizeof(Word));
    const divisor by_row(per_row);
    const auto at = [&](auto row_address, int i) {
      const int row = by_row.quotient(i);
      return reinterpret_cast<Word*>(row_address(row)) + (i - row * per_row);
    };
    transfer(
        crew.rank, rows * per_row, crew.size, [&](int i) { return *at(from, i); },
        [&](int i, Word value) { *at(to, i) = value; });
  });
}

}  // namespace keepif::detail::gpu
