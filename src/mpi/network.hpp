// All of an exchange's MPI calls. Each is collective.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

namespace keepif::detail {

// Messages, one for each peer, that lie back to back in a buffer. Lengths are in blocks of rows.
struct message_layout {
  // Every column of a message then starts on a 16-byte boundary.
  static constexpr int block_rows = 16;

  std::vector<std::int64_t> rows;
  std::vector<int> blocks;
  std::vector<int> first_block;  // and one more, for the end

  explicit message_layout(std::size_t peers = 0)
      : rows(peers + 1), blocks(peers + 1), first_block(peers + 1) {}

  [[nodiscard]] int peers() const { return static_cast<int>(rows.size()) - 1; }
  [[nodiscard]] std::int64_t total_rows() const;
  // Sets the blocks from the rows.
  void lay_out();
};

class network {
 public:
  explicit network(MPI_Comm comm);
  network(const network&) = delete;
  network& operator=(const network&) = delete;
  ~network();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // What work() throws, or null.
  template <class Work>
  static std::exception_ptr attempt(Work work) noexcept {
    try {
      work();
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  // If any rank has a problem, all throw that of the lowest such rank.
  void agree(const std::exception_ptr& problem) const;
  [[nodiscard]] std::uint64_t from_first_rank(std::uint64_t value) const;
  // The threads that this rank may use: its part of the cores that it shares with others.
  [[nodiscard]] int own_threads() const;

  // From now on, talks only to `targets`, if given, and to the ranks that named this one. Returns
  // the number of sources, whose messages come in the order of their ranks.
  int connect(const std::optional<std::vector<int>>& targets, std::int64_t row_bytes);
  void trade_counts(const message_layout& out, message_layout& in) const;
  void trade_rows(const void* outgoing, const message_layout& out, void* incoming,
                  const message_layout& in) const;

 private:
  MPI_Comm all_ = MPI_COMM_NULL;
  MPI_Comm graph_ = MPI_COMM_NULL;
  MPI_Datatype block_ = MPI_DATATYPE_NULL;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace keepif::detail
