// Rank and select on a finished plan.
#pragma once

#include <cstdint>

#include "library_kernel.cuh"

namespace keepif::detail::gpu {

// Kernels that only look rows up in a plan wait for no other block and change no state, so they
// never need to leave.
struct lookup_start : membership {
  pass_summary summary;

  __device__ void read(const scratch& memory) {
    summary = memory.state->summary;
    take_part(summary.stopped != 0 ? 0 : static_cast<int>(gridDim.x));
  }
};

struct plan_reader {
  const scratch& memory;
  const pass_summary& plan;

  // The keep bits from `row`, which is a whole number of words past the first.
  [[nodiscard]] __device__ const mask_word* mask_from(std::int64_t row) const {
    return memory.mask + (row - plan.rows.begin) / word_bits;
  }

  // Where `row` goes in a stable compaction, or would go if it were kept.
  [[nodiscard]] __device__ std::int64_t destination(std::int64_t row) const {
    if (row >= plan.rows.end) return plan.kept;
    const auto offset = static_cast<std::uint64_t>(row - plan.rows.begin);
    const auto word = static_cast<std::uint32_t>(offset / word_bits);
    const std::uint32_t sample = word / sample_words;
    const ulonglong2 bits = sample_bits(sample);
    const auto within = static_cast<unsigned>(offset % sample_rows);
    const unsigned long long lower = (1ULL << within % 64) - 1;
    const int kept =
        within < 64 ? popcount(bits.x & lower) : popcount(bits.x) + popcount(bits.y & lower);
    return memory.segment_start[word / plan.segment_size] + memory.sample_kept[sample] + kept;
  }

  // The kept row whose destination is `rank`, or the dropped row with `rank` such rows before it.
  [[nodiscard]] __device__ std::int64_t select(bool kept, std::int64_t rank) const {
    const std::uint32_t segment_samples = plan.segment_size / sample_words;
    const auto samples =
        static_cast<std::uint32_t>(ceil_div(plan.rows.end - plan.rows.begin, sample_rows));

    const auto before_segment = [&](std::uint32_t s) {
      const std::int64_t start = memory.segment_start[s];
      return kept ? start
                  : plan.rows.begin + std::int64_t{s} * plan.segment_size * word_bits - start;
    };
    const std::uint32_t segment =
        last_within(ceil_div(samples, segment_samples), rank, before_segment);
    const std::uint32_t first = segment * segment_samples;
    auto left = static_cast<std::uint32_t>(rank - before_segment(segment));

    const auto before_sample = [&](std::uint32_t g) {
      const std::uint32_t sum = memory.sample_kept[first + g];
      return kept ? sum : g * sample_rows - sum;
    };
    const std::uint32_t sample =
        last_within(min(segment_samples, samples - first), left, before_sample);
    left -= before_sample(sample);

    const ulonglong2 both = sample_bits(first + sample);
    unsigned long long bits = kept ? both.x : ~both.x;
    std::uint32_t at = 0;
    if (const std::uint32_t lower = popcount(bits); left >= lower) {
      left -= lower;
      bits = kept ? both.y : ~both.y;
      at = 64;
    }
    at += last_within(64, left, [&](std::uint32_t n) -> std::uint32_t {
      return popcount(bits & ((1ULL << n) - 1));
    });
    return plan.rows.begin + std::int64_t{first + sample} * sample_rows + at;
  }

  // Writes `count` results of select, for the ranks from `rank` on. It finds the first, and steps
  // to those that follow closely in the mask.
  __device__ void select_run(bool kept, std::int64_t rank, int count, std::int64_t* out) const {
    const mask_word flip = kept ? 0 : all_lanes;
    std::int64_t word_row = 0;
    mask_word bits = 0;  // that are yet to be written, of the word that starts there
    for (int i = 0; i < count; ++i) {
      for (int look = 0; i > 0 && bits == 0 && look < tuning.select_looks; ++look) {
        word_row += word_bits;
        bits = *mask_from(word_row) ^ flip;
      }
      if (bits == 0) {
        const std::int64_t row = select(kept, rank + i);
        if (i + 1 == count) return static_cast<void>(out[i] = row);
        const auto at = static_cast<int>((row - plan.rows.begin) & (word_bits - 1));
        word_row = row - at;
        bits = (*mask_from(word_row) ^ flip) & ~low_bits(at);
      }
      out[i] = word_row + countr_zero(bits);
      bits &= bits - 1;
    }
  }

 private:
  static_assert(sample_rows == 128, "a sample is read as two 64-bit halves");

  [[nodiscard]] __device__ ulonglong2 sample_bits(std::uint32_t sample) const {
    return reinterpret_cast<const ulonglong2*>(memory.mask)[sample];
  }

  // The last i below `count` with before(i) <= rank; `before` never falls.
  template <class Rank, class Before>
  __device__ static std::uint32_t last_within(std::uint32_t count, Rank rank, Before before) {
    std::uint32_t low = 0;
    while (count > 1) {
      const std::uint32_t half = count / 2;
      if (before(low + half) <= rank) low += half;
      count -= half;
    }
    return low;
  }
};

}  // namespace keepif::detail::gpu
