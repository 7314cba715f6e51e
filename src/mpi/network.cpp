#include "network.hpp"

#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>

#include "core/fail.hpp"

namespace keepif::detail {

std::int64_t message_layout::total_rows() const {
  return std::accumulate(rows.begin(), rows.end(), std::int64_t{0});
}

void message_layout::lay_out() {
  for (int i = 0; i < peers(); ++i) {
    blocks[i] = static_cast<int>((rows[i] + block_rows - 1) / block_rows);
    first_block[i + 1] = first_block[i] + blocks[i];
  }
}

namespace {

bool mpi_is_running() {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0;
}

// An error, as it travels between ranks.
struct complaint {
  errc code = errc::invalid_argument;
  std::int64_t needed = 0;
  std::int64_t capacity = 0;
  char message[480] = "the destination function threw";

  void take(const std::exception_ptr& problem) {
    const auto say = [&](const char* words) {
      std::snprintf(message, sizeof message, "%s", words);
    };
    try {
      std::rethrow_exception(problem);
    } catch (const error& thrown) {
      *this = {thrown.code(), thrown.needed(), thrown.capacity()};
      say(thrown.what() + sizeof "keepif:");
    } catch (const std::bad_alloc&) {
      code = errc::out_of_memory;
      say("the host is out of memory");
    } catch (const std::exception& thrown) {
      say(thrown.what());
    } catch (...) {  // NOLINT(bugprone-empty-catch): the usual message stands
    }
  }
};

}  // namespace

network::network(MPI_Comm comm) {
  if (!mpi_is_running()) fail(errc::invalid_argument, "MPI is not running; call MPI_Init first");
  int inter = 0;
  if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter != 0 ||
      MPI_Comm_dup(comm, &all_) != MPI_SUCCESS) {
    fail(errc::invalid_argument, "an exchanger needs a valid intracommunicator");
  }
  // Ranks that cannot talk cannot agree on an error either, so no later call returns one.
  MPI_Comm_set_errhandler(all_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(all_, &rank_);
  MPI_Comm_size(all_, &size_);
}

network::~network() {
  if (!mpi_is_running()) return;
  if (block_ != MPI_DATATYPE_NULL) MPI_Type_free(&block_);
  if (graph_ != MPI_COMM_NULL) MPI_Comm_free(&graph_);
  MPI_Comm_free(&all_);
}

void network::agree(const std::exception_ptr& problem) const {
  int failed = problem ? rank_ : size_;
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, all_);
  if (failed == size_) return;
  complaint shared;
  if (failed == rank_) shared.take(problem);
  MPI_Bcast(&shared, sizeof shared, MPI_BYTE, failed, all_);
  throw error(shared.code, text("on rank {}, {}", failed, std::string_view(shared.message)),
              shared.needed, shared.capacity);
}

std::uint64_t network::from_first_rank(std::uint64_t value) const {
  MPI_Bcast(&value, 1, MPI_UINT64_T, 0, all_);
  return value;
}

int network::own_threads() const {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::array<int, CPU_SETSIZE> sharers{};
  for (int core = 0; core < CPU_SETSIZE; ++core) sharers[core] = CPU_ISSET(core, &allowed) ? 1 : 0;
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Allreduce(MPI_IN_PLACE, sharers.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  MPI_Comm_free(&node);
  double cores = 0.01;  // for rounding errors
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores += 1.0 / sharers[core];
  }
  // Below this level, the standard allows a process no second thread.
  int level = MPI_THREAD_SINGLE;
  MPI_Query_thread(&level);
  if (level < MPI_THREAD_FUNNELED) return 1;
  // Where the user has placed the threads, the calling thread's cores say nothing of theirs.
  if (omp_get_proc_bind() != omp_proc_bind_false) return CPU_SETSIZE;
  return std::max(static_cast<int>(cores), 1);
}

int network::connect(const std::optional<std::vector<int>>& targets, std::int64_t row_bytes) {
  MPI_Datatype column_of_bytes = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(message_layout::block_rows, MPI_BYTE, &column_of_bytes);
  MPI_Type_contiguous(static_cast<int>(row_bytes), column_of_bytes, &block_);
  MPI_Type_free(&column_of_bytes);
  MPI_Type_commit(&block_);
  if (!targets) return size_;

  std::vector<char> named(size_);
  for (const int target : *targets) named[target] = 1;
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_CHAR, named.data(), 1, MPI_CHAR, all_);
  std::vector<int> sources;
  for (int other = 0; other < size_; ++other) {
    if (named[other] != 0) sources.push_back(other);
  }
  const auto source_count = static_cast<int>(sources.size());
  MPI_Dist_graph_create_adjacent(all_, source_count, sources.data(), MPI_UNWEIGHTED,
                                 static_cast<int>(targets->size()), targets->data(), MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &graph_);
  return source_count;
}

void network::trade_counts(const message_layout& out, message_layout& in) const {
  const bool sparse = graph_ != MPI_COMM_NULL;
  (sparse ? MPI_Neighbor_alltoall : MPI_Alltoall)(out.rows.data(), 1, MPI_INT64_T, in.rows.data(),
                                                  1, MPI_INT64_T, sparse ? graph_ : all_);
}

void network::trade_rows(const void* outgoing, const message_layout& out, void* incoming,
                         const message_layout& in) const {
  const bool sparse = graph_ != MPI_COMM_NULL;
  (sparse ? MPI_Neighbor_alltoallv : MPI_Alltoallv)(
      outgoing, out.blocks.data(), out.first_block.data(), block_, incoming, in.blocks.data(),
      in.first_block.data(), block_, sparse ? graph_ : all_);
}

}  // namespace keepif::detail
