#include "message_buffer.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"

namespace keepif::detail {

message_buffer::message_buffer(memory_space& space, const table_view& t, std::int64_t rows,
                               int peers, int at_once, bool staged)
    : layout(peers),
      space_(space),
      row_bytes_(t.row_bytes),
      views_(at_once),
      planes_(at_once, {t.planes.begin(), t.planes.end()}) {
  const std::int64_t blocks =
      rows / message_layout::block_rows + std::min<std::int64_t>(peers, rows);
  constexpr std::int64_t most = std::numeric_limits<int>::max();
  if (blocks > most || row_bytes_ > most || blocks * row_bytes_ > std::int64_t{1} << 50) {
    fail(errc::invalid_argument, "a buffer of {} rows of {} bytes is more than MPI can count", rows,
         row_bytes_);
  }
  buffer_ = space.allocate(bytes_in(blocks));
  if (staged) staging_ = space.allocate_shared(bytes_in(blocks));
  counts_ = space.allocate_shared((peers + 1) * sizeof(std::int64_t));
}

std::span<const table_view> message_buffer::open(int first, int peers) {
  for (int i = 0, peer = first; i < peers; ++i, ++peer) {
    char* next = static_cast<char*>(buffer_.get()) + bytes_in(layout.first_block[peer]);
    for (plane& p : planes_[i]) {
      p.data = next;
      next += p.bytes * layout.blocks[peer] * message_layout::block_rows;
    }
    views_[i] = {{integer_at(counts() + peer), layout.rows[peer]}, planes_[i], row_bytes_};
  }
  return std::span(views_).first(peers);
}

void message_buffer::copy_for_mpi(native_stream stream) const {
  if (staging_)
    space_.copy(staging_.get(), buffer_.get(), bytes_in(layout.first_block.back()), stream);
}

void message_buffer::copy_from_mpi(native_stream stream) const {
  if (staging_)
    space_.copy(buffer_.get(), staging_.get(), bytes_in(layout.first_block.back()), stream);
}

}  // namespace keepif::detail
