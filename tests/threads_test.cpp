// When the CPU uses threads, and when it must not.
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "support/model.hpp"
#include "support/paths.hpp"

namespace testing_keepif {
namespace {

class Threads : public WithManyThreads<host> {
 protected:
  static constexpr index n = 1'100'000;
  std::vector<index> id = iota<index>(n);
  index count = n;
  keepif::table t{n, &count, {id}};
  keepif::workspace<host> ws{keepif::host, t, keepif::for_partition};

  [[nodiscard]] bool holds_odd_ids() const {
    return count == n / 2 &&
           std::ranges::equal(std::span(id).first(count),
                              tabulate<index>(count, [](index i) { return 2 * i + 1; }));
  }

  void refill() {
    std::ranges::copy(iota<index>(n), id.begin());
    count = n;
  }
};

TEST_F(Threads, ACallableRunsOnTheCallingThreadInRowOrder) {
  std::vector<index> seen;
  const auto note = [&](index row) {
    seen.push_back(row);
    return row % 2 == 1;
  };
  const std::function<void()> calls[] = {
      [&] { keepif::compact(ws, t, keepif::keep_if(id, note)); },
      [&] { keepif::partition(ws, t, keepif::keep_rows(note), nullptr); },
      [&] {
        keepif::update_and_compact(ws, t, std::tie(id), [&](index& own) { return note(own); });
      },
      [&] {
        keepif::split(ws, t, [&](index i) { return note(i) ? keepif::stay : keepif::discard; }, {});
      }};
  for (const auto& call : calls) {
    refill();
    call();
    EXPECT_TRUE(holds_odd_ids());
    EXPECT_TRUE(std::exchange(seen, {}) == iota<index>(n));
  }
}

TEST_F(Threads, ACallableMayKeepState) {
  keepif::compact(ws, t,
                  keepif::keep_if(id, [keep = true](index) mutable { return keep = !keep; }));
  EXPECT_TRUE(holds_odd_ids());

  struct {
    index calls = 0;
    int operator()(index /*row*/) { return ++calls % 2 == 0 ? keepif::stay : keepif::discard; }
  } labels;
  refill();
  keepif::split(ws, t, labels, {});
  EXPECT_TRUE(holds_odd_ids());
  EXPECT_EQ(labels.calls, n);
}

TEST_F(Threads, AParallelCallableRunsOnSeveral) {
  // The first row waits for a row that only another thread can reach meanwhile.
  std::atomic<bool> other_thread_ran;
  const auto odd = [&](index row) {
    if (row == n - 1) other_thread_ran = true;
    while (row == 0 && !other_thread_ran) std::this_thread::yield();
    return row % 2 == 1;
  };
  keepif::compact(ws, t, keepif::keep_rows(keepif::parallel(odd)));
  EXPECT_TRUE(holds_odd_ids());

  refill();
  other_thread_ran = false;
  const auto label = [&](index row) { return odd(row) ? keepif::stay : keepif::discard; };
  keepif::split(ws, t, keepif::parallel(label), {});
  EXPECT_TRUE(holds_odd_ids());
}

TEST_F(Threads, AParallelCallableMayThrow) {
  const auto refuse = [](index row) {
    return row == 900'000 ? throw std::domain_error("no") : false;
  };
  EXPECT_THROW(keepif::compact(ws, t, keepif::keep_rows(keepif::parallel(refuse))),
               std::domain_error);
  EXPECT_EQ(count, n);
  EXPECT_TRUE(id == iota<index>(n));
}

// Later parts slide into the gap that earlier ones left, which may be longer or shorter than they.
TEST_F(Threads, AnUpdateMovesEachPartAsItIsTested) {
  const index length = 3'500'000;
  const std::function<bool(index)> patterns[] = {
      [](index i) { return i % 100'003 != 5; }, [](index i) { return i % 3 != 0; },
      [](index i) { return i > 2'200'000 || i < 7; },
      [](index i) { return i < 1'500'000 || i % 50 == 0; }};
  for (const auto& keeps : patterns) {
    model_table model(false, {{{8}, {3}}, length, length});
    model.set_column(0,
                     tabulate<index>(length, [&](index i) { return 2 * i + (keeps(i) ? 0 : 1); }));
    keepif::workspace own(keepif::host, model.table());
    take_paths(own);
    keepif::update_and_compact(own, model.table(), std::tuple{model.column<index>(0)},
                               keepif::parallel([](index& value) { return ++value % 2 != 0; }));
    const paths taken = take_paths(own);
    EXPECT_TRUE(taken.contains(path::in_parts) && taken.contains(path::threads));
    for (index& value : std::span(model.expected<index>(0), length)) ++value;
    const decided sides(tabulate(length, std::cref(keeps)), length);
    model.expect_rows(sides.kept, sides.new_count());
    EXPECT_TRUE(model.matches());
  }
}

TEST_F(Threads, AForkedChildDoesNotWaitForItsParentsThreads) {
  const auto mask = tabulate(n, [](index i) { return i % 2; });
  keepif::compact(ws, t, keepif::keep_where(mask));
  EXPECT_TRUE(take_paths(ws).contains(path::threads));
  refill();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    keepif::compact(ws, t, keepif::keep_where(mask));
    _exit(holds_odd_ids() && !take_paths(ws).contains(path::threads) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace testing_keepif
