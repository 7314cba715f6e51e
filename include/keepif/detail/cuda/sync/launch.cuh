// How the blocks of a launch share out work, and hand the workspace on to the next launch.
//
// A grid is sized for the capacity, so a block first learns whether it takes part or is spare. Work
// is drawn by ticket, so a block only ever waits for blocks that have already started. Every block
// that takes part leaves through one counter, and only the last one out changes a count, an error
// or the tag: a block that starts late must still see the old ones.
#pragma once

#include <cstdint>

#include <keepif/detail/cuda/arch/schedule.cuh>
#include <keepif/detail/cuda/sync/block.cuh>
#include <keepif/detail/cuda/sync/state.hpp>

namespace keepif::detail::gpu {

// What a block knows of its launch. A kernel derives from it what else it learns when it starts,
// and keeps that in shared memory. One thread fills it in.
struct membership {
  unsigned long long ticket;  // the block's first
  std::int64_t sum;           // what the block brings when it leaves
  std::uint32_t tag;          // marks this launch's status words; 0 if it has none, and no tickets
  int blocks;                 // that take part; 0 if this one is spare

  // The answer must not change from spare to taking part when a count is committed.
  __device__ bool take_part(int participants) {
    blocks = block_index() < participants ? participants : 0;
    return blocks != 0;
  }
};

// The counter of tickets also holds the tag of the launch before, so that one draw gives both.
struct drawn_ticket {
  static constexpr int tag_at = 48;
  unsigned long long counter;

  [[nodiscard]] __device__ unsigned long long number() const { return counter % (1ULL << tag_at); }
  [[nodiscard]] __device__ std::uint32_t tag() const { return (counter >> tag_at) + 1; }
};

// atomicAdd, because atomic_ref's generic addressing holds up the loads that follow it.
__device__ inline drawn_ticket draw_ticket(control& state) {
  return {atomicAdd(&state.tickets, 1)};
}

// Every thread of the block calls each function. `Guards` says that the kernel runs a user's
// callable, which may use an appender (see running_verb).
template <class Block, bool Guards = false>
class launch {
 public:
  // Thread 0 runs start(), which fills in `own`. It should ask for all that it needs from memory
  // before it uses any, so that it waits once. `warm` is any value that was read from the kernel's
  // arguments to bring them into the constant cache meanwhile.
  template <class Start>
  __device__ launch(const scratch& memory, membership& own, Start start, unsigned warm = 0)
      : memory_(memory), own_(own) {
    await_earlier_kernels();
    if (thread_index() == 0) start();
    __syncthreads_or(warm != 0);  // `warm` is used only so that the compiler keeps its load
  }

  [[nodiscard]] __device__ bool spare() const { return own_.blocks == 0; }

  // Calls body(ticket) on the block's first ticket, and on further ones while it returns true.
  // Between them, the leader calls drawn(ticket) once all threads have finished with the last.
  template <class Body, class Drawn>
  __device__ void for_each_ticket(Body body, Drawn drawn) {
    __shared__ unsigned long long next;
    for (unsigned long long ticket = own_.ticket; body(ticket); ticket = next) {
      __syncthreads();
      if (Block::is_leader()) drawn(next = draw_ticket(state()).number());
      __syncthreads();
    }
  }

  template <class Body>
  __device__ void for_each_ticket(Body body) {
    for_each_ticket(body, [](unsigned long long /*ticket*/) {});
  }

  __device__ void bring(std::int64_t amount) {
    if (Block::is_leader()) own_.sum += amount;
  }

  // A block that will draw no further ticket may leave before it has finished, which hides the
  // commit behind its work. Block::release() must have followed its start. `leave` must still be
  // called, because under the last tag this does nothing.
  template <class Commit>
  __device__ void leave_early(Commit commit) {
    if (own_.tag == last_tag) return;
    left_ = true;
    if (Block::is_leader()) depart(commit);
  }

  // In the last block out, the leader calls commit(sum of what all brought). If no block left
  // early, that block gets true, and sees all that the others wrote.
  template <class Commit>
  __device__ bool leave(Commit commit) {
    if (left_) return false;
    __syncthreads();
    if (own_.blocks > 1) Block::release();
    const bool last = __syncthreads_or(Block::is_leader() && depart(commit)) != 0;
    // Tags will now repeat, and a table that shrank and regrew would meet stale status words.
    if (last && own_.tag == last_tag) {
#pragma unroll 1
      for (std::int64_t i = thread_index(); i < memory_.status_slots; i += Block::threads) {
        memory_.status[i] = 0;
      }
    }
    return last;
  }

  // If each block draws one ticket and there is nothing to commit, the last ticket marks the last
  // block, and none need wait for the counter of departures. `leave` must be called here too.
  __device__ void leave_by_ticket() {
    if (own_.tag == last_tag) return;
    left_ = true;
    if (Block::is_leader() && own_.ticket + 1 == static_cast<unsigned>(own_.blocks)) {
      may_stall();
      reset_tickets();
    }
  }

  __device__ bool leave() {
    if (!Guards && own_.tag == 0 && own_.blocks == 1) return __syncthreads(), true;
    return leave([](std::int64_t /*sum*/) {});
  }

  // Any thread may call this.
  __device__ void note(path taken) const { state().paths[taken] = true; }

 private:
  // The counter of departures holds, from its lowest bit: the blocks, refused_bit, and the sum.
  static constexpr unsigned long long sum_unit = 2 * running_verb::refused_bit;
  static_assert(max_grid < running_verb::refused_bit &&
                max_plan_segments < running_verb::refused_bit);

  [[nodiscard]] __device__ control& state() const { return *memory_.state; }

  __device__ void reset_tickets() const {
    const unsigned long long used = own_.tag == last_tag ? 0 : own_.tag;
    atomic(state().tickets).store(used << drawn_ticket::tag_at, cuda::memory_order_relaxed);
  }

  template <class Commit>
  __device__ bool depart(Commit commit) const {
    constexpr auto relaxed = cuda::memory_order_relaxed;
    may_stall();
    const auto departures = atomic(state().running.departures);
    const unsigned long long mine = own_.sum * sum_unit + 1;
    const unsigned long long all = departures.fetch_add(mine, cuda::memory_order_acquire) + mine;
    if (static_cast<int>(all % running_verb::refused_bit) != own_.blocks) return false;

    commit(static_cast<std::int64_t>(all / sum_unit));
    departures.store(0, relaxed);
    if constexpr (Guards) {
      atomic(state().running.table).store(0, relaxed);
      if ((all & running_verb::refused_bit) != 0) atomic(state().errors.failed).store(1, relaxed);
    }
    if (own_.tag != 0) reset_tickets();
    return true;
  }

  [[no_unique_address]] residence resident_;
  const scratch& memory_;
  membership& own_;
  bool left_ = false;
};

}  // namespace keepif::detail::gpu
