// Every rank works out where all ranks' rows must be, and checks its own.
#include <keepif/mpi.hpp>

#include <omp.h>

#include <thread>

#include "../support/trial.hpp"

#ifdef __CUDACC__
#include <keepif/mpi.cuh>
#endif

namespace {
int exchanges_of_rows = 0;
}

// MPI's profiling interface lets the tests count these calls.
int MPI_Alltoallv(const void* sendbuf, const int* sendcounts, const int* sdispls,
                  MPI_Datatype sendtype, void* recvbuf, const int* recvcounts, const int* rdispls,
                  MPI_Datatype recvtype, MPI_Comm comm) {
  ++exchanges_of_rows;
  return PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                        recvtype, comm);
}

namespace testing_keepif {
namespace {

using keepif::errc;
using keepif::mpi::settings;

int rank = 0;
int ranks = 0;

enum class route : std::uint8_t { anywhere, next_door, forwards, to_last, nowhere };

// The destination of a row on rank `from`, by its random key.
struct rule {
  route kind;
  std::uint32_t salt = 0;
  std::uint32_t leaving_in_100 = 100;
  bool discards = false;
  int size = ranks;

  ON_BOTH int operator()(std::uint32_t key, int from) const {
    const std::uint32_t draw = (key + salt) * 0x9e3779b1U >> 8;
    if (kind == route::nowhere || draw % 100 >= leaving_in_100) return from;
    if (discards && draw / 100 % 9 == 0) return keepif::discard;
    if (kind == route::to_last) return size - 1;
    if (kind == route::anywhere) return static_cast<int>(draw / 900 % size);
    if (kind == route::forwards) return from + 1 < size ? from + 1 : from;
    return (from + (draw / 900 % 2 == 0 ? 1 : size - 1)) % size;
  }
};

struct rule_by_row {
  const std::uint32_t* key;
  rule where;
  int from;
  ON_BOTH index operator()(index row) const { return where(key[row], from); }
};

template <class Space>
struct job {
  index capacity;
  table_spec spec{{{4}, {12, 4}, {1, 1}, {4, 0, 3}}, capacity, 0};
  model_table all_rows{on_device<Space>, spec};  // the same on every rank
  model_table model{on_device<Space>, spec, 2};
  const keepif::table& t = model.table();
  keepif::workspace<Space> ws{Space{}, t};
  std::vector<rows> held = std::vector<rows>(ranks);  // each rank's rows, as rows of `all_rows`
  index reach = 0;

  // Rank r starts with share(r) rows, and all together must fit in one table.
  template <class Share>
  job(index rows_in_all, Share share) : capacity(rows_in_all) {
    index next = 0;
    for (int r = 0; r < ranks; ++r) {
      for (index i = 0; i < share(r); ++i) held[r].push_back(next++);
    }
    all_rows.set_count(capacity);
    keepif::append(ws, t, all_rows.table());
    const index first = held[rank].empty() ? 0 : held[rank][0];
    const array<Space, index> number(iota<index>(capacity));
    keepif::compact(
        ws, t,
        keepif::keep_if(keepif::external(number), keepif::between(first, first + share(rank))));
    finish(ws);
    reach = capacity;
    expect_held();
  }

  explicit job(index each) : job(each * ranks, [=](int /*rank*/) { return each; }) {}

  [[nodiscard]] keepif::mpi::exchanger<Space> connect(const settings& wanted) const {
    return {Space{}, MPI_COMM_WORLD, t, wanted};
  }

  [[nodiscard]] rule_by_row by_row(rule where) const {
    return {model.column<std::uint32_t>(0), where, rank};
  }

  template <class T>
  array<Space, T> as_array(rule where) {
    const auto* key = all_rows.expected<std::uint32_t>(0);
    const auto live = static_cast<index>(held[rank].size());
    return array<Space, T>(tabulate<T>(
        capacity, [&](index i) { return i < live ? where(key[held[rank][i]], rank) : -99; }));
  }

  // Follows a migration in the lists, and checks what the call said of it.
  void expect_moved(rule where, const keepif::mpi::migration& said) {
    const auto* key = all_rows.expected<std::uint32_t>(0);
    std::vector<rows> next(ranks);
    std::vector<rows> arrivals(ranks);
    index discarded = 0;
    for (int from = 0; from < ranks; ++from) {
      for (const index row : held[from]) {
        const int to = where(key[row], from);
        if (to != keepif::discard) (to == from ? next : arrivals)[to].push_back(row);
        if (to == keepif::discard && from == rank) ++discarded;
      }
    }
    EXPECT_EQ(said.discarded, discarded);
    EXPECT_EQ(said.sent, static_cast<index>(held[rank].size() - next[rank].size()) - discarded);
    EXPECT_EQ(said.received, static_cast<index>(arrivals[rank].size()));
    for (int r = 0; r < ranks; ++r)
      next[r].insert(next[r].end(), arrivals[r].begin(), arrivals[r].end());
    held = next;
    EXPECT_EQ(said.size, static_cast<index>(held[rank].size()));
    reach = std::max(reach, said.size);
  }

  void expect_held() {
    model.expect_only(all_rows, held[rank], std::exchange(reach, held[rank].size()));
    EXPECT_TRUE(model.matches()) << "rank " << rank;
  }

  void try_rule(keepif::mpi::exchanger<Space>& through, rule where) {
    expect_moved(where, keepif::mpi::migrate(through, ws, t, by_row(where)));
    expect_held();
  }

  // Every rank must throw the same, and keep its rows.
  keepif::error refuses(errc code, const std::string& phrase, const std::function<void()>& call) {
    keepif::error thrown = expect_error(code, phrase, call);
    expect_held();
    return thrown;
  }
};

std::vector<int> ring() { return {(rank + 1) % ranks, (rank + ranks - 1) % ranks}; }
std::string on_last_rank() { return "on rank " + std::to_string(ranks - 1) + ", "; }

SUITE_ON_BOTH_BACKENDS(Migrate);

TYPED_TEST(Migrate, ToAnyRankByArrayOrCallable) {
  job<TypeParam> j(ranks > 8 ? 300 : 20'000);
  auto through = j.connect({j.capacity});
  const rule few{route::anywhere, 1, 1};
  j.expect_moved(few, keepif::mpi::migrate(through, j.ws, j.t, j.template as_array<int>(few)));
  j.expect_held();
  const rule most{route::anywhere, 2, 90, true};
  j.expect_moved(
      most, keepif::mpi::migrate(through, j.ws, j.t, j.template as_array<std::uint64_t>(most)));
  j.expect_held();
  j.try_rule(through, {route::anywhere, 3, 30, true});
  j.try_rule(through, {route::nowhere});
  j.try_rule(through, {route::to_last, 4, 50});
}

TYPED_TEST(Migrate, ConservesRowsOverAThousandSteps) {
  job<TypeParam> j(500);
  auto through = j.connect({500, ring()});
  for (std::uint32_t step = 0; step < 1000; ++step) {
    const rule where{route::next_door, step * 7919, 5};
    j.expect_moved(where, keepif::mpi::migrate(through, j.ws, j.t, j.by_row(where)));
    if (step % 100 == 99) j.expect_held();
  }
  index total = live(j.ws, j.t);
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(total, 500 * ranks);
}

TYPED_TEST(Migrate, FromEmptyRanksAndThenAllToOne) {
  job<TypeParam> j(3000, [](int r) { return r == 0 ? index{3000} : 0; });
  auto through = j.connect({3000});
  j.try_rule(through, {route::anywhere});
  j.try_rule(through, {route::to_last});
  j.try_rule(through, {route::to_last});
  EXPECT_EQ(live(j.ws, j.t), rank == ranks - 1 ? 3000 : 0);
}

TYPED_TEST(Migrate, NeighboursNeedNotBeMutual) {
  job<TypeParam> j(1000);
  auto through = j.connect({1000, std::vector{rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL}});
  j.try_rule(through, {route::forwards, 1, 40, true});
}

TYPED_TEST(Migrate, AllocatesNothingAndSendsAllColumnsAtOnce) {
  job<TypeParam> j(1000);
  auto through = j.connect({j.capacity});
  auto through_ring = j.connect({j.capacity, ring()});
  const auto step = [&](std::uint32_t salt) {
    keepif::mpi::migrate(through, j.ws, j.t, j.by_row({route::anywhere, salt, 20}));
    keepif::mpi::migrate(through_ring, j.ws, j.t, j.by_row({route::next_door, ~salt, 20}));
  };
  step(0);
  const long before = allocations();
  exchanges_of_rows = 0;
  for (int i = 1; i <= 10; ++i) step(i * 977);
  EXPECT_EQ(allocations(), before);
  EXPECT_EQ(exchanges_of_rows, 10);  // the ring's are neighbourhood collectives
}

TYPED_TEST(Migrate, ABufferThatIsTooSmall) {
  if (ranks == 1) return;
  job<TypeParam> j(1000);
  const auto to_last = j.by_row({route::to_last});
  auto small_at_first = j.connect({rank == 0 ? 999 : j.capacity});
  const auto thrown = j.refuses(errc::overflow, "on rank 0, the send buffer needs 1000 rows",
                                [&] { keepif::mpi::migrate(small_at_first, j.ws, j.t, to_last); });
  EXPECT_EQ(thrown.needed(), 1000);
  EXPECT_EQ(thrown.capacity(), 999);
  auto small_at_last = j.connect({rank == ranks - 1 ? 999 : 1000});
  j.refuses(errc::overflow, on_last_rank() + "the receive buffer",
            [&] { keepif::mpi::migrate(small_at_last, j.ws, j.t, to_last); });
  j.try_rule(small_at_last, {route::to_last, 1, 5});
}

TYPED_TEST(Migrate, ATableThatIsTooSmall) {
  if (ranks == 1) return;
  model_table full(on_device<TypeParam>, {{{4}}, 100, 100});
  keepif::workspace ws(TypeParam{}, full.table());
  keepif::mpi::exchanger through(TypeParam{}, MPI_COMM_WORLD, full.table(), {1000});
  const array<TypeParam, int> to_last(std::vector(100, ranks - 1));
  const auto thrown = expect_error(errc::overflow, on_last_rank() + "the table needs", [&] {
    keepif::mpi::migrate(through, ws, full.table(), to_last);
  });
  EXPECT_EQ(thrown.needed(), 100 * ranks);
  EXPECT_TRUE(full.matches());
  // Rows that leave make room for those that come.
  const array<TypeParam, int> onwards(std::vector(100, (rank + 1) % ranks));
  EXPECT_EQ(keepif::mpi::migrate(through, ws, full.table(), onwards).size, 100);
  finish(ws);
}

TYPED_TEST(Migrate, ABadDestination) {
  job<TypeParam> j(1000);
  auto to_all = j.connect({j.capacity});
  auto to_ring = j.connect({j.capacity, ring()});
  const auto refuses = [&](auto& through, int bad) {
    std::vector<int> to(j.capacity, (rank + 1) % ranks);
    if (rank == ranks - 1) to[700] = bad;
    j.refuses(errc::bad_label, on_last_rank() + "row 700 has destination " + std::to_string(bad),
              [&] { keepif::mpi::migrate(through, j.ws, j.t, array<TypeParam, int>(to)); });
  };
  for (const int bad : {-1, -3, ranks}) {
    refuses(to_all, bad);
    refuses(to_ring, bad);
  }
  if (ranks > 3) refuses(to_ring, 1);
  const array<TypeParam, index> wraps_to_zero(rows(j.capacity, index{1} << 32));
  j.refuses(errc::bad_label, "has destination",
            [&] { keepif::mpi::migrate(to_all, j.ws, j.t, wraps_to_zero); });
  j.try_rule(to_ring, {route::next_door, 1, 10});
}

TYPED_TEST(Migrate, AMistakeOnOneRank) {
  job<TypeParam> j(1000);
  const bool mine = rank == ranks - 1;
  auto through = j.connect({j.capacity});
  const model_table other(on_device<TypeParam>, {{{4}}, 10, 0});
  const keepif::table& perhaps_other = mine ? other.table() : j.t;
  const auto where = j.by_row({route::anywhere});
  const auto refuses = [&](errc code, const char* phrase, const std::function<void()>& call) {
    j.refuses(code, on_last_rank() + phrase, call);
  };

  refuses(errc::table_mismatch, "the table's columns differ",
          [&] { keepif::mpi::migrate(through, j.ws, perhaps_other, where); });
  keepif::workspace small(TypeParam{}, perhaps_other);
  refuses(errc::workspace_too_small, "the table's capacity",
          [&] { keepif::mpi::migrate(through, small, j.t, where); });
  refuses(errc::bad_count, "the count of the table is -5", [&] {
    if (mine) j.model.set_count(-5);
    const std::shared_ptr<void> mend(nullptr, [&](void* /*none*/) { j.model.set_count(1000); });
    keepif::mpi::migrate(through, j.ws, j.t, where);
  });
  refuses(errc::invalid_argument, "buffer_rows is 0", [&] { (void)j.connect({mine ? 0 : 10}); });
  refuses(errc::invalid_argument, "neighbour 99 is not",
          [&] { (void)j.connect({10, std::vector{mine ? 99 : 0}}); });
  if (ranks > 1) {
    refuses(errc::table_mismatch, "the table's columns differ from those of rank 0",
            [&] { keepif::mpi::exchanger(TypeParam{}, MPI_COMM_WORLD, perhaps_other, {10}); });
    refuses(errc::invalid_argument, "either every rank lists",
            [&] { (void)j.connect(mine ? settings{10, ring()} : settings{10}); });
  }
  if constexpr (!on_device<TypeParam>) {
    refuses(errc::invalid_argument, "lost", [&] {
      keepif::mpi::migrate(through, j.ws, j.t, [&](index /*row*/) {
        return mine ? throw std::runtime_error("lost") : 0;
      });
    });
  }
  j.try_rule(through, {route::anywhere});
}

// The name has to match the filter that picks the CPU's tests.
TEST(Threads_cpu, RanksShareOutTheCores) {
  job<host> j(10);
  auto through = j.connect({10});
  const int before = omp_get_max_threads();
  omp_set_num_threads(1000);
  int threads = 0;
  keepif::mpi::migrate(through, j.ws, j.t, [&](index /*row*/) {
    threads = omp_get_max_threads();
    return rank;
  });
  EXPECT_EQ(omp_get_max_threads(), 1000);
  omp_set_num_threads(before);
  int level = 0;
  MPI_Query_thread(&level);
  EXPECT_GE(threads, 1);
  if (level == MPI_THREAD_SINGLE) {
    EXPECT_EQ(threads, 1);
  }
  MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_LE(threads, std::max(ranks, static_cast<int>(std::thread::hardware_concurrency())));
}

}  // namespace
}  // namespace testing_keepif

int main(int count, char** words) {
  int level = 0;
  MPI_Init_thread(&count, &words,
                  std::getenv("SINGLE_THREAD") != nullptr ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED,
                  &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &testing_keepif::rank);
  MPI_Comm_size(MPI_COMM_WORLD, &testing_keepif::ranks);
  GTEST_FLAG_SET(brief, true);
  testing::InitGoogleTest(&count, words);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
