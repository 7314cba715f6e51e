#include "threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <span>
#include <sstream>
#include <string>

#include "core/paths.hpp"

namespace keepif::detail::cpu {

namespace {

using clock = std::chrono::steady_clock;
constexpr std::chrono::microseconds stall_time{tuning::stall_microseconds};
constexpr std::chrono::microseconds regrowth_time{tuning::regrowth_microseconds};

// Whether this process came from a fork, and has started no other program since.
bool started_by_fork() {
  constexpr unsigned forked_without_exec = 0x40;  // Linux's PF_FORKNOEXEC
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

// OpenMP's threads do not survive a fork, and a child that used them would wait for them for ever.
// They may be another library's, from before this one was loaded.
bool forked = (pthread_atfork(nullptr, nullptr, [] { forked = true; }), started_by_fork());

// A team needs all its threads to start and to end. Where other processes have the cores, each of
// those costs a time slice, so teams are halved until the waits stop, and later regrow.
class team_limit {
 public:
  int apply(int wanted) {
    int most = most_;
    // Whoever asks for more threads than cores knows that they wait.
    if (wanted <= most || omp_get_max_threads() > omp_get_num_procs()) return wanted;
    if (const clock::time_point now = clock::now(); now > until_.load()) {
      most_ = most = std::min(2 * most, max_threads);
      until_ = now + regrowth_time;
    }
    return std::min(wanted, most);
  }

  // A team of `threads` took `total`, of which it spent `idle` waiting for one to get a core.
  void record(int threads, clock::duration idle, clock::duration total) {
    const bool stalled = idle > stall_time && idle * 4 > total;
    const unsigned before = history_;
    history_ = before << 1 | (stalled ? 1 : 0);
    // One stall alone may be chance.
    if (!stalled || (before & 0b111) == 0 || omp_get_max_threads() > omp_get_num_procs()) return;
    most_ = std::max(threads / 2, 1);
    until_ = clock::now() + regrowth_time;
  }

 private:
  std::atomic<int> most_ = max_threads;
  std::atomic<unsigned> history_ = 0;  // a bit for each recent team
  std::atomic<clock::time_point> until_;
};

team_limit limit;

}  // namespace

int threads_for(std::int64_t bytes) {
  if (bytes < tuning::min_parallel_bytes || forked ||
      omp_get_active_level() >= omp_get_max_active_levels()) {
    return 1;
  }
  return limit.apply(static_cast<int>(std::min<std::int64_t>(
      {omp_get_max_threads(), max_threads, bytes / tuning::min_thread_bytes})));
}

void run_team(int threads, void (*body)(const void* state, int thread, int threads),
              const void* state) {
  note(path::threads);
  const clock::time_point start = clock::now();
  const auto elapsed = [&] { return (clock::now() - start).count(); };
  struct alignas(64) {
    clock::rep started;
    clock::rep finished;
  } times[max_threads];
  int team = 0;
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    if (thread == 0) team = omp_get_num_threads();
    times[thread].started = elapsed();
    body(state, thread, omp_get_num_threads());
    times[thread].finished = elapsed();
  }
  clock::rep last_start = 0;
  clock::rep last_finish = 0;
  for (const auto& [started, finished] : std::span(times).first(team)) {
    last_start = std::max(last_start, started);
    last_finish = std::max(last_finish, finished);
  }
  const clock::rep total = elapsed();
  limit.record(team, clock::duration(last_start + total - last_finish), clock::duration(total));
}

void copy_bytes(char* to, const char* from, std::int64_t bytes) {
  for_each_range(threads_for(bytes), bytes, [&](std::int64_t first, std::int64_t last) {
    std::memcpy(to + first, from + first, last - first);
  });
}

}  // namespace keepif::detail::cpu
