// The rivals' kernels that move every column in one launch: by a list of rows, or as they lie.
#include <algorithm>
#include <bit>
#include <utility>

#include "table.cuh"

namespace bench {

namespace {

// A column, as a kernel sees it.
struct column_job {
  const char* source;
  char* target;
  unsigned bytes;
  unsigned planes;
  unsigned blocks_end;  // the blocks that this column and those before it take
  unsigned magic;       // for `divide`
};

template <int Room>
struct table_job {
  int count;
  std::int64_t pitch;
  column_job columns[Room];

  [[nodiscard]] __device__ unsigned blocks() const { return columns[count - 1].blocks_end; }
  [[nodiscard]] __device__ unsigned first_block(int c) const {
    return c == 0 ? 0 : columns[c - 1].blocks_end;
  }
  [[nodiscard]] __device__ int column_of(unsigned block_index) const {
    int low = 0;
    for (int high = count - 1; low < high;) {
      const int middle = (low + high) / 2;
      if (block_index < columns[middle].blocks_end) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
};

// Calls launch(job, blocks), after plan(column) has returned the blocks of each column. A launch
// costs more with larger arguments, so most tables get the smaller job.
template <class Plan, class Launch>
void with_job(const column_set& source, const column_set& target, Plan plan, Launch launch) {
  const auto run = [&](auto job) {
    job.count = source.count;
    job.pitch = source.pitch;
    unsigned blocks = 0;
    for (int c = 0; c < source.count; ++c) {
      column_job& column = job.columns[c];
      column.source = source.data[c];
      column.target = target.data[c];
      column.bytes = source.bytes[c];
      column.planes = source.planes[c];
      column.blocks_end = blocks += plan(column);
    }
    launch(job, blocks);
  };
  if (source.count <= max_columns / 2) {
    run(table_job<max_columns / 2>{});
  } else {
    run(table_job<max_columns>{});
  }
}

std::int64_t divide_up(std::int64_t n, std::int64_t by) { return (n + by - 1) / by; }

// Division by multiplication, which is exact below 2^31.
unsigned magic_for(unsigned divisor) {
  const std::uint64_t excess = std::bit_ceil(divisor) - divisor;
  return static_cast<unsigned>((excess << 32) / divisor + 1);
}
__device__ unsigned divide(unsigned n, unsigned divisor, unsigned magic) {
  return (__umulhi(n, magic) + n) >> (32 - __clz(static_cast<int>(divisor - 1)));
}

__host__ __device__ std::int64_t vectors_in(std::int64_t rows, unsigned bytes) {
  return (rows * bytes + 31) / 16;
}

// In aligned vectors of 16 bytes, so it may copy a few bytes around the rows. Those are padding, or
// belong to the neighbouring plane, which lies at the same place in both tables.
template <class Job>
__global__ void copy_kernel(const __grid_constant__ Job job, std::int64_t rows) {
  const int c = job.column_of(blockIdx.x);
  const column_job& column = job.columns[c];
  const auto vectors = static_cast<unsigned>(vectors_in(rows, column.bytes));
  const unsigned i = (blockIdx.x - job.first_block(c)) * block + threadIdx.x;
  if (i >= vectors * column.planes) return;
  const unsigned plane = column.planes > 1 ? i / vectors : 0;
  std::int64_t start = plane * job.pitch * column.bytes;
  start -= reinterpret_cast<std::intptr_t>(column.source + start) % 16;
  reinterpret_cast<uint4*>(column.target + start)[i - plane * vectors] =
      reinterpret_cast<const uint4*>(column.source + start)[i - plane * vectors];
}

// For eight columns of one type: a thread a row.
template <class T>
__global__ void move_eight(const __grid_constant__ first_columns source,
                           const __grid_constant__ first_columns target, row_list list) {
#pragma unroll 1
  for (std::int64_t j = thread_id(), rows = *list.count; j < rows;
       j += std::int64_t{gridDim.x} * block) {
    const std::int64_t from = list.from[j];
    const std::int64_t to = list.to != nullptr ? list.to[j] : j;
    T values[8];
#pragma unroll
    for (int c = 0; c < 8; ++c) values[c] = reinterpret_cast<const T*>(source.data[c])[from];
#pragma unroll
    for (int c = 0; c < 8; ++c) reinterpret_cast<T*>(target.data[c])[to] = values[c];
  }
}

// For any columns, the list is cut into bands of rows. Each column of a band is a run of words,
// which one block takes, or several if the column is wide or has planes.
struct tiling {
  unsigned band_rows;
  unsigned block_words;  // where several blocks share a column
};

constexpr unsigned widest_for_one_block = 256;

__host__ __device__ bool is_shared(const column_job& column) {
  return column.planes > 1 || column.bytes > widest_for_one_block;
}

// Odd rows that are long enough move in words of 4 bytes, shifted into place.
__host__ __device__ bool is_shifted(unsigned bytes) { return bytes % 4 != 0 && bytes > 16; }

__host__ __device__ unsigned word_bytes(unsigned bytes) { return (bytes | 16) & -(bytes | 16); }

__host__ __device__ unsigned words_in_row(unsigned bytes) {
  return is_shifted(bytes) ? (bytes + 6) / 4 : bytes / word_bytes(bytes);
}

// One block's part of one column of a band.
struct tile {
  row_list list;
  std::int64_t first;  // in the list
  unsigned rows;
  unsigned begin;  // in words
  unsigned end;

  [[nodiscard]] __device__ std::int64_t from(unsigned row) const {
    return __ldg(list.from + first + row);
  }
  [[nodiscard]] __device__ std::int64_t to(unsigned row) const {
    return list.to != nullptr ? __ldg(list.to + first + row) : first + row;
  }
};

template <class Word>
struct loaded {
  Word value;
  std::int64_t at;
};

// Each thread loads four words before it stores any, so that their trips to memory overlap.
template <class Load, class Store>
__device__ void in_fours(const tile& part, Load load, Store store) {
#pragma unroll 1
  for (unsigned base = part.begin + threadIdx.x; base < part.end; base += 4 * block) {
    decltype(load(0U)) words[4];
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) words[k] = load(min(base + k * block, part.end - 1));
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      if (base + k * block < part.end) store(words[k]);
    }
  }
}

template <class Word>
__device__ void move_words(const column_job& column, const tile& part) {
  const unsigned per_row = column.bytes / sizeof(Word);
  const auto* __restrict__ in = reinterpret_cast<const Word*>(column.source);
  auto* __restrict__ out = reinterpret_cast<Word*>(column.target);
  const auto load = [&](unsigned i) {
    const unsigned row = divide(i, per_row, column.magic);
    const unsigned word = i - row * per_row;
    return loaded<Word>{__ldg(in + part.from(row) * per_row + word), part.to(row) * per_row + word};
  };
  in_fours(part, load, [&](const loaded<Word>& word) { out[word.at] = word.value; });
}

// The words go plane by plane. In a band that is not full, the spare threads repeat its last row.
template <class Word>
__device__ void move_planes(const column_job& column, const tile& part, unsigned band_rows,
                            std::int64_t pitch) {
  const auto* __restrict__ in = reinterpret_cast<const Word*>(column.source);
  auto* __restrict__ out = reinterpret_cast<Word*>(column.target);
  const auto load = [&](unsigned i) {
    const unsigned plane = divide(i, band_rows, column.magic);
    const unsigned row = min(i - plane * band_rows, part.rows - 1);
    return loaded<Word>{__ldg(in + plane * pitch + part.from(row)), plane * pitch + part.to(row)};
  };
  in_fours(part, load, [&](const loaded<Word>& word) { out[word.at] = word.value; });
}

// A thread makes an aligned word of the target from two of the source. At the ends of a row it
// stores only the bytes that are the row's.
__device__ void move_shifted(const column_job& column, const tile& part) {
  struct shifted {
    char* address;
    unsigned value;
    int at;  // in the row, from -3
  };
  const int bytes = static_cast<int>(column.bytes);
  const unsigned per_row = words_in_row(bytes);
  const auto skew_of = [](const char* address) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 4);
  };
  const auto load = [&](unsigned i) {
    const unsigned row = divide(i, per_row, column.magic);
    const char* in = column.source + part.from(row) * bytes;
    char* out = column.target + part.to(row) * bytes;
    const int at = static_cast<int>(4 * (i - row * per_row)) - skew_of(out);
    const int skew = skew_of(in + at);
    const auto word_at = [&](int byte) {
      return byte > -4 && byte < bytes ? __ldg(reinterpret_cast<const unsigned*>(in + byte)) : 0;
    };
    return shifted{out + at, __funnelshift_r(word_at(at - skew), word_at(at - skew + 4), 8 * skew),
                   at};
  };
  in_fours(part, load, [&](const shifted& word) {
    if (word.at >= 0 && word.at + 4 <= bytes) {
      *reinterpret_cast<unsigned*>(word.address) = word.value;
      return;
    }
#pragma unroll
    for (int b = 0; b < 4; ++b) {
      if (word.at + b >= 0 && word.at + b < bytes)
        word.address[b] = static_cast<char>(word.value >> 8 * b);
    }
  });
}

template <class Body>
__device__ void with_word(unsigned bytes, Body body) {
  if (bytes % 16 == 0) return body(uint4{});
  if (bytes % 8 == 0) return body(uint2{});
  if (bytes % 4 == 0) return body(0U);
  if (bytes % 2 == 0) return body(std::uint16_t{});
  return body(std::uint8_t{});
}

// A band's blocks are neighbours, so that its part of the list is read from memory once. `Simple`
// tables have no shared or shifted column; their kernel needs fewer registers, so more blocks fit.
template <bool Simple, class Job>
__global__ void move_any(const __grid_constant__ Job job, row_list list, tiling tiles) {
  const unsigned in_band = blockIdx.x % job.blocks();
  const int c = Simple ? static_cast<int>(in_band) : job.column_of(in_band);
  const column_job& column = job.columns[c];
  const std::int64_t stride = std::int64_t{gridDim.x / job.blocks()} * tiles.band_rows;
  for (std::int64_t first = std::int64_t{blockIdx.x / job.blocks()} * tiles.band_rows,
                    total = *list.count;
       first < total; first += stride) {
    const auto rows = static_cast<unsigned>(min(total - first, std::int64_t{tiles.band_rows}));
    const bool has_planes = !Simple && column.planes > 1;
    tile part{list, first, rows, 0,
              has_planes ? column.planes * tiles.band_rows : rows * words_in_row(column.bytes)};
    if (!Simple && is_shared(column)) {
      part.begin = (in_band - job.first_block(c)) * tiles.block_words;
      part.end = min(part.end, part.begin + tiles.block_words);
    }
    if (has_planes) {
      with_word(column.bytes, [&](auto word) {
        move_planes<decltype(word)>(column, part, tiles.band_rows, job.pitch);
      });
    } else if (!Simple && is_shifted(column.bytes)) {
      move_shifted(column, part);
    } else {
      with_word(column.bytes, [&](auto word) { move_words<decltype(word)>(column, part); });
    }
  }
}

tiling choose_tiling(const shape& columns, std::int64_t expected) {
  const std::int64_t widest = std::ranges::max(columns.widths);
  std::int64_t rows = 1024;
  if (std::ranges::max(columns.planes) > 1) {
    // Long bands, for long runs in each plane; and even ones, so that the last wastes little.
    rows = divide_up(expected, divide_up(expected, rows));
    if (rows < expected) rows = divide_up(rows, 32) * 32;
  } else if (expected <= 200'000 && widest > 4) {
    // Short bands, so that there are blocks enough to fill the GPU.
    rows = std::cmp_greater(widest, widest_for_one_block)
               ? std::clamp<std::int64_t>(65'536 / widest, 1, 64)
               : std::max<std::int64_t>(32, 4096 / widest);
  }
  rows = std::min(rows, (1 << 30) / widest);  // a band's words are counted in 31 bits
  return {static_cast<unsigned>(rows), expected * columns.row_bytes() > 32 << 20 ? 4096U : 1024U};
}

}  // namespace

void copy_columns(const gpu_table& t, const column_set& from, const column_set& to,
                  std::int64_t rows) {
  const auto plan = [&](const column_job& column) {
    return blocks_for(vectors_in(rows, column.bytes) * column.planes);
  };
  with_job(from, to, plan, [&](const auto& job, unsigned blocks) {
    copy_kernel<<<blocks, block, 0, t.stream>>>(job, rows);
  });
}

void move_rows(const gpu_table& t, const column_set& target, const row_list& list,
               std::int64_t expected) {
  const shape& columns = *t.job.columns;
  if (columns.is(8, 4) || columns.is(8, 8)) {
    const auto kernel = columns.is(8, 4) ? move_eight<float> : move_eight<double>;
    kernel<<<blocks_for(expected), block, 0, t.stream>>>(t.columns.first(), target.first(), list);
    return;
  }
  expected = std::max<std::int64_t>(expected, 1);
  const tiling tiles = choose_tiling(columns, expected);
  bool simple = true;
  const auto plan = [&](column_job& column) {
    simple = simple && !is_shared(column) && !is_shifted(column.bytes);
    const unsigned per_row = words_in_row(column.bytes);
    column.magic = magic_for(column.planes > 1 ? tiles.band_rows : per_row);
    const std::int64_t words = std::int64_t{tiles.band_rows} * per_row * column.planes;
    return is_shared(column) ? static_cast<unsigned>(divide_up(words, tiles.block_words)) : 1;
  };
  with_job(t.columns, target, plan, [&]<class Job>(const Job& job, unsigned band_blocks) {
    const auto bands = static_cast<unsigned>(divide_up(expected, tiles.band_rows));
    const auto kernel = simple ? move_any<true, Job> : move_any<false, Job>;
    kernel<<<bands * band_blocks, block, 0, t.stream>>>(job, list, tiles);
  });
}

}  // namespace bench
