// Moves rows between MPI ranks. Link with keepif::mpi. For callables on the GPU, include mpi.cuh.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <keepif/detail/peer_map.hpp>
#include <keepif/keepif.hpp>

namespace keepif::mpi {

struct settings {
  /// The most rows that this rank sends in one call, to all ranks together; and the most it
  /// receives.
  std::int64_t buffer_rows = 0;
  /// The only ranks that this one sends to; repeats, its own rank and MPI_PROC_NULL are ignored.
  /// Either every rank gives a list, or none does.
  std::optional<std::vector<int>> neighbours = std::nullopt;
  /// Hand device memory straight to MPI, and do not stage it in pinned memory.
  bool cuda_aware = false;
};

/// What a call did on this rank, in rows.
struct migration {
  std::int64_t sent;
  std::int64_t received;
  std::int64_t discarded;
  std::int64_t size;  ///< the table's new count
};

}  // namespace keepif::mpi

namespace keepif::detail {

class exchange;
struct KEEPIF_API exchange_deleter {
  void operator()(exchange* doomed) const noexcept;
};

KEEPIF_API exchange* make_exchange(bool gpu, MPI_Comm comm, const table& t,
                                   const mpi::settings& wanted);
KEEPIF_API const peer_map& peers_of(const exchange* through);
KEEPIF_API mpi::migration migrate(exchange& through, const call& c, const labelling& to);

}  // namespace keepif::detail

namespace keepif::mpi {

/// A communicator and all the buffers that `migrate` needs, for tables with the columns of `t` and
/// no larger a capacity. Every rank of `comm` makes and destroys it together.
template <class Space>
class exchanger {
 public:
  exchanger(Space /*space*/, MPI_Comm comm, const table& t, const settings& wanted)
      : state_(detail::make_exchange(detail::on_device<Space>, comm, t, wanted)) {}

  [[nodiscard]] detail::exchange* state() const noexcept { return state_.get(); }

 private:
  std::unique_ptr<detail::exchange, detail::exchange_deleter> state_;
};

/// Sends each row to the rank that `destination` gives: an array of 32- or 64-bit integers, or a
/// callable on the row index. A row with this rank stays, and one with `discard` is dropped. Rows
/// that stay keep their order; arrivals follow by source rank, in order.
///
/// Every rank calls it, and it waits. If it fails on any, all throw the same error and no row
/// moves.
template <class Space, class Destinations>
migration migrate(exchanger<Space>& through, workspace<Space>& ws, const table& t,
                  Destinations&& destination, detail::stream_of<Space> s = {}) {
  const auto labels = detail::make_labels<Space>(destination, detail::peers_of(through.state()));
  return detail::migrate(*through.state(), detail::make_call(ws, t.view(), s),
                         detail::erase<Space>(labels));
}

}  // namespace keepif::mpi
