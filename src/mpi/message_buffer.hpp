// A buffer of messages, each of which the back ends can treat as a table.
#pragma once

#include <span>
#include <vector>

#include <keepif/detail/table_view.hpp>

#include "memory_space.hpp"
#include "network.hpp"

namespace keepif::detail {

class message_buffer {
 public:
  // Room for `rows` rows like those of `t` in all, and for `at_once` messages to be open. If
  // `staged`, MPI gets a copy of the buffer in host memory.
  message_buffer(memory_space& space, const table_view& t, std::int64_t rows, int peers,
                 int at_once, bool staged);

  // A count for each peer and one more, which the host and the verbs both use in place.
  [[nodiscard]] std::int64_t* counts() const { return static_cast<std::int64_t*>(counts_.get()); }

  // Views of the messages of `peers` peers from `first`, as `layout` has them. They last until the
  // next call.
  std::span<const table_view> open(int first, int peers);

  [[nodiscard]] void* for_mpi() const { return (staging_ ? staging_ : buffer_).get(); }
  void copy_for_mpi(native_stream stream) const;
  void copy_from_mpi(native_stream stream) const;

  message_layout layout;

 private:
  [[nodiscard]] std::size_t bytes_in(std::int64_t blocks) const {
    return blocks * message_layout::block_rows * row_bytes_;
  }

  memory_space& space_;
  std::int64_t row_bytes_;
  memory_space::memory buffer_;
  memory_space::memory staging_;
  memory_space::memory counts_;
  std::vector<table_view> views_;
  std::vector<std::vector<plane>> planes_;  // of each view
};

}  // namespace keepif::detail
