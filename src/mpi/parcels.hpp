// A buffer of messages, each of which the verbs can treat as a table.
#pragma once

#include <vector>

#include <keepif/table.hpp>

#include "../table_data.hpp"
#include "network.hpp"
#include "site.hpp"

namespace keepif::detail {

class parcels {
 public:
  // Room for `rows` rows like those of `t` in all, and for `tables` messages to be open at once.
  // If `staged`, MPI gets a copy of the buffer in host memory.
  parcels(site& place, const table_data& t, std::int64_t rows, int peers, int tables, bool staged);

  // Aims table number `slot` at the message of `peer`. Its count is 0, or if `full` the message's.
  const table& open(int slot, int peer, bool full);
  [[nodiscard]] const table* tables() const { return tables_.data(); }

  [[nodiscard]] void* for_mpi() const { return (staging_ ? staging_ : buffer_).get(); }
  void copy_for_mpi(CUstream_st* stream) const;
  void copy_from_mpi(CUstream_st* stream) const;

  mail layout;

 private:
  [[nodiscard]] std::size_t bytes_in(std::int64_t blocks) const {
    return blocks * mail::block_rows * row_bytes_;
  }

  site& place_;
  std::int64_t row_bytes_;
  site::memory buffer_;
  site::memory staging_;
  site::memory counts_;  // one for each peer, which the host writes and the verbs use in place
  std::vector<table> tables_;
};

}  // namespace keepif::detail
