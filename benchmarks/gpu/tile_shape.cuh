// CUB's in-place select with a tile shape of our choice. CUB 3.6 takes one through its public
// interface, and CUB 3.0 through an internal one, which the releases between them change.
#pragma once

#include <cub/device/device_select.cuh>
#include <cub/version.cuh>

#if CUB_VERSION >= 300600
#include <cuda/execution.tune.h>
#include <cuda/stream>
#endif

#include <cstddef>
#include <cstdint>

namespace bench {

inline constexpr bool can_choose_tile_shape = CUB_VERSION >= 300600 || CUB_VERSION < 300100;

template <int Threads, int Items, cub::BlockLoadAlgorithm Load>
struct tile_shape {
  // How long a block waits before it first reads the sums of earlier tiles.
  static constexpr unsigned write_latency_ns = 450;

#if CUB_VERSION >= 300600
  __host__ __device__ constexpr cub::SelectPolicy operator()(
      cuda::compute_capability /*any*/) const {
    return {cub::SelectAlgorithm::lookback,
            {Threads,
             Items,
             Load,
             cub::LOAD_DEFAULT,
             cub::BLOCK_SCAN_WARP_SCANS,
             {cub::LookbackDelayAlgorithm::no_delay, 0, write_latency_ns}}};
  }

  template <class Rows, class Predicate>
  static cudaError_t select(void* scratch, std::size_t& bytes, Rows rows, std::int64_t* kept,
                            std::int64_t count, Predicate keeps, cudaStream_t stream) {
    return cub::DeviceSelect::If(
        scratch, bytes, rows, kept, count, keeps,
        cuda::std::execution::env{cuda::stream_ref{stream}, cuda::execution::tune(tile_shape{})});
  }
#elif CUB_VERSION < 300100
  struct MaxPolicy : cub::ChainedPolicy<500, MaxPolicy, MaxPolicy> {
    using SelectIfPolicyT =
        cub::AgentSelectIfPolicy<Threads, Items, Load, cub::LOAD_DEFAULT,
                                 cub::BLOCK_SCAN_WARP_SCANS,
                                 cub::detail::no_delay_constructor_t<write_latency_ns> >;
  };

  template <class Rows, class Predicate>
  static cudaError_t select(void* scratch, std::size_t& bytes, Rows rows, std::int64_t* kept,
                            std::int64_t count, Predicate keeps, cudaStream_t stream) {
    using dispatch =
        cub::DispatchSelectIf<Rows, cub::NullType*, Rows, std::int64_t*, Predicate, cub::NullType,
                              std::int64_t, cub::SelectImpl::SelectPotentiallyInPlace, tile_shape>;
    return dispatch::Dispatch(scratch, bytes, rows, nullptr, rows, kept, keeps, {}, count, stream);
  }
#endif
};

}  // namespace bench
