// How the blocks of a launch share out work and hand the workspace on to the next launch.
//
// Work is drawn by ticket, so a block only ever waits for blocks that have already started. Every
// block that takes part leaves through one counter, and the last one out commits the results: a
// block that starts late must still see the old count, and must not draw from a reset ticket.
#pragma once

#include <cuda/atomic>

#include <cstdint>

#include <keepif/detail/cuda/args.hpp>
#include <keepif/detail/cuda/block.cuh>
#include <keepif/detail/cuda/schedule.cuh>
#include <keepif/detail/cuda/tile_map.cuh>

namespace keepif::detail::gpu {

template <class T>
__device__ cuda::atomic_ref<T, cuda::thread_scope_device> atomic(T& value) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(value);
}

// A kernel may start before the one ahead of it in the stream has finished (see launch.hpp). Every
// thread must call this before it touches global memory.
__device__ inline void await_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the next kernel of the same verb set up its blocks.
__device__ inline void admit_next_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Thread 0 runs read(), which tells the block its work through shared memory. Meanwhile the other
// warps bring the strips into the constant cache.
template <class Read>
__device__ void open_block(const strip_list& strips, Read read) {
  const std::uint32_t touched = strips.at[min(warp_index() * 2, strips.count)].before;
  await_earlier_kernels();
  if (thread_index() == 0) read();
  __syncthreads_or(touched != 0);  // using it keeps the load; a branch would slow all that follows
}

// After a block barrier, puts all that the block has read and written before the calling thread's
// later stores.
__device__ inline void release_fence() {
  cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);
}

__device__ inline bool has_failed(control& state) {
  return atomic(state.errors.failed).load(cuda::memory_order_relaxed) != 0;
}

// The first thread to fail writes the details, which only later launches read.
__device__ inline void latch(control& state, const failure& error) {
  if (atomicExch(&state.errors.failed, 1) == 0) state.errors.error = error;
}

// For kernels that leave the count alone. Returns false if there is an error, old or new.
__device__ inline bool read_rows(control& state, const bounds& table, row_range& rows) {
  const bool failed = has_failed(state);
  rows = table.read();
  const failure bad = table.check(rows);
  if (bad) latch(state, bad);
  return !failed && !bad;
}

// atomicAdd, because atomic_ref's generic addressing holds up the loads that follow it.
__device__ inline std::uint64_t draw_ticket(control& state) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(&state.ticket), 1);
}

// Every thread of the block calls this. It starts with a barrier, after which the last tile is
// finished.
__device__ inline std::uint64_t next_ticket(control& state) {
  __shared__ std::uint64_t ticket;
  __syncthreads();
  if (thread_index() == 0) ticket = draw_ticket(state);
  __syncthreads();
  return ticket;
}

__device__ inline std::uint32_t current_tag(control& state) {
  return atomic(state.generation).load(cuda::memory_order_relaxed) + 1;
}

struct departure {
  bool last;
  std::int64_t sum;  // of what all blocks brought
};

// Counts a block out. One thread calls it, after a release_fence that follows the block's last
// ticket and its reads of anything that the last block out will change.
__device__ inline departure depart(control& state, int blocks, std::int64_t brought = 0) {
  constexpr int block_bits = 16;
  may_stall();
  const std::uint64_t mine = (static_cast<std::uint64_t>(brought) << block_bits) + 1;
  const std::uint64_t all = atomic(state.done).fetch_add(mine, cuda::memory_order_acquire) + mine;
  const bool last = static_cast<std::uint16_t>(all) == blocks;
  if (last) atomic(state.done).store(0, cuda::memory_order_relaxed);
  return {last, static_cast<std::int64_t>(all >> block_bits)};
}

// Departs when the whole block has finished. Every thread calls it, and learns whether its block
// was the last; that block sees all that the others wrote.
__device__ inline bool finishes_last(control& state, int blocks) {
  __syncthreads();
  if (blocks == 1) return true;
  bool last = false;
  if (is_leader()) {
    release_fence();
    last = depart(state, blocks).last;
  }
  return __syncthreads_or(last) != 0;
}

// Departs from a launch that used tickets and status words; the last block out calls commit(sum).
// The leader calls this, and learns whether its block was the last. Unless the tag is `last_tag`,
// it may do so as soon as its block has drawn its last ticket.
template <class Commit>
__device__ bool leave(control& state, std::uint32_t tag, int blocks, std::int64_t brought,
                      Commit commit) {
  const departure out = depart(state, blocks, brought);
  if (!out.last) return false;
  commit(out.sum);
  atomic(state.ticket).store(0, cuda::memory_order_relaxed);
  atomic(state.generation).store(tag == last_tag ? 0 : tag, cuda::memory_order_relaxed);
  return true;
}

// The same, for every thread of a block that has finished all its work. When the tag wraps, the
// status words are cleared: a table that shrank and regrew would meet stale ones.
template <class Commit>
__device__ void leave_when_finished(const scratch& memory, std::uint32_t tag, int blocks,
                                    std::int64_t brought, Commit commit) {
  __syncthreads();
  if (!in_leading_warp()) return;
  bool last = false;
  if (is_leader()) {
    release_fence();
    last = leave(*memory.state, tag, blocks, brought, commit);
  }
  __syncwarp();  // passes the leader's acquire on to the other lanes
  if (tag == last_tag && __any_sync(all_lanes, last)) {
#pragma unroll 1
    for (std::int64_t i = lane_index(); i < memory.status_slots; i += 32) memory.status[i] = 0;
  }
}

}  // namespace keepif::detail::gpu
