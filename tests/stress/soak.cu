// Births and deaths in a replayed graph, for as many steps as its argument says. The GPU checks
// each row as it dies, and every 50 steps that the living and the dead add up to all that were
// born.
#include <malloc.h>

#include <chrono>

#include "../../examples/portable.hpp"

namespace {

using example::array;
using word = unsigned long long;

constexpr std::int64_t capacity = 1'000'000;
constexpr std::int64_t sources = 690;  // each emits one row a step
constexpr int longest_life = 200;
constexpr int steps_per_audit = 50;

struct ledger {
  word balance;  // the checksum of those born, less those that died
  word living;   // the checksum that the audit finds
  word faults;
  word audits;
};

__device__ int lifetime(word id) { return static_cast<int>(example::hash(id) % longest_life) + 1; }
__device__ word checksum(word id) { return word{example::hash(~id)} << 32 | example::hash(id); }

struct ageing {
  ledger* books;

  __device__ bool operator()(int& age, word id, std::uint32_t seal) const {
    if (++age < lifetime(id)) return true;
    if (age != lifetime(id) || seal != example::hash(id + 1)) atomicAdd(&books->faults, 1);
    atomicAdd(&books->balance, -checksum(id));
    return false;
  }
};

// Free GPU memory, and host memory in use.
std::pair<std::size_t, std::size_t> memory_state() {
  std::size_t free_bytes = 0;
  std::size_t total = 0;
  example::ok(cudaMemGetInfo(&free_bytes, &total));
  return {free_bytes, mallinfo2().uordblks + mallinfo2().hblkhd};
}

void soak(int steps) {
  const array<word> ids(capacity);
  const array<int> ages(capacity);
  const array<std::uint32_t> seals(capacity);
  const array<std::int64_t> count(1);
  const keepif::table t(capacity, count.data(), {ids, ages, seals});
  keepif::workspace ws(keepif::device, t, keepif::for_partition);
  const array<word> emitted(sources);
  const array<ledger> ledgers(1);
  const array<std::int64_t> sizes(std::vector<std::int64_t>{sources, 1});
  word* id = ids.data();
  int* age = ages.data();
  std::uint32_t* seal = seals.data();
  ledger* books = ledgers.data();

  const auto give_birth = [=, out = keepif::appender(ws, t),
                           emitted = emitted.data()] __device__(std::int64_t source) {
    const std::int64_t row = out.claim();
    if (row < 0) return;
    id[row] = emitted[source]++ * sources + source;
    age[row] = 0;
    seal[row] = example::hash(id[row] + 1);
    atomicAdd(&books->balance, checksum(id[row]));
  };
  const auto grow_older = [=] __device__(std::int64_t row) {
    return ageing{books}(age[row], id[row], seal[row]);
  };
  const auto audit_row = [=] __device__(std::int64_t row) {
    atomicAdd(&books->living, checksum(id[row]));
    if (row > 0 && id[row] / sources < id[row - 1] / sources) atomicAdd(&books->faults, 1);
  };
  const auto close_books = [=] __device__(std::int64_t /*row*/) {
    books->faults += books->living != books->balance ? 1 : 0;
    books->living = 0;
    ++books->audits;
  };
  // Most steps take the one-launch path; two of them take the planned movers.
  const auto round = [&] {
    for (int step = 0; step < steps_per_audit; ++step) {
      example::for_each(sizes.data(), give_birth);
      if (step == 10) {
        keepif::compact(ws, t, keepif::keep_rows(grow_older), example::stream());
      } else if (step == 30) {
        keepif::partition(ws, t, keepif::keep_rows(grow_older), nullptr, example::stream());
      } else {
        keepif::update_and_compact(ws, t, std::tuple{age, id, seal}, ageing{books},
                                   example::stream());
      }
    }
    example::for_each(count.data(), audit_row);
    example::for_each(sizes.data() + 1, close_books);
  };

  const auto start = std::chrono::steady_clock::now();
  const int rounds = (steps - 1) / steps_per_audit + 1;
  std::pair<std::size_t, std::size_t> settled;
  for (int done = 0; done < rounds;) {
    const int some = std::min(rounds - done, 20'000);
    example::repeat(some, round);
    const std::int64_t live = keepif::size(ws, t, example::stream());
    if (done == 0) settled = memory_state();
    done += some;
    const ledger found = ledgers.read(1)[0];
    const auto [gpu_free, host_used] = memory_state();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf(
        "%d steps, %.0f s: %lld live, %llu faults, %zu GPU bytes free, %zu host bytes used\n",
        done * steps_per_audit, time.count(), static_cast<long long>(live), found.faults, gpu_free,
        host_used);
    std::fflush(stdout);
    example::expect(found.faults == 0 && found.audits == static_cast<word>(done), "the audit");
  }
  constexpr std::size_t slack = 8 << 20;  // the driver keeps some memory of destroyed graphs
  const auto [gpu_free, host_used] = memory_state();
  example::expect(gpu_free + slack >= settled.first && host_used <= settled.second + slack,
                  "memory use has grown");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 10'000'000, soak); }
