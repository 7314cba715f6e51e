// Takes the place of keepif/detail/cuda/arch/schedule.cuh in the "schedules" preset, which includes
// it ahead of every CUDA file.
#pragma once
#define KEEPIF_RARE_SCHEDULES

#include <cstdint>

namespace keepif::detail::gpu {

// The tag is never more than a few launches short of its wrap.
inline constexpr std::uint32_t last_tag = 7;

// About one call in eight sleeps, for up to 30 microseconds.
__device__ inline void may_stall() {
  const auto now = static_cast<unsigned>(clock64());
  const unsigned draw = (now + blockIdx.x * 977 + threadIdx.x / 32 * 131) * 0x9e3779b1U;
  if (draw >> 29 == 0) __nanosleep(draw >> 14);
}

static __device__ int resident_block;

// For a quarter of the time, only one block runs at once. The others start when it has ended, in no
// fixed order, so a block that waited for one that has not started would hang.
class residence {
 public:
  __device__ residence() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    may_stall();
    bool alone = false;
    if (threadIdx.x == 0) {
      std::uint64_t nanoseconds = 0;
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
      alone = (nanoseconds >> 23) % 4 == 0;
      while (alone && atomicCAS(&resident_block, 0, 1) != 0) __nanosleep(2000);
    }
    alone_ = __syncthreads_or(alone) != 0;
  }

  residence(const residence&) = delete;
  residence& operator=(const residence&) = delete;

  __device__ ~residence() {
    if (!alone_) return;
    __syncthreads();
    if (threadIdx.x == 0) atomicExch(&resident_block, 0);
  }

 private:
  bool alone_;
};

}  // namespace keepif::detail::gpu
