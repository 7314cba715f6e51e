// The destinations of `mpi::migrate` with their types erased, and how they become labels of
// `split`.
#pragma once

#include <climits>
#include <cstdint>

#include <keepif/detail/failure.hpp>
#include <keepif/detail/labelling.hpp>

namespace keepif::detail {

// Peers are the ranks that this one may send to. A row's label is the index of its peer.
inline constexpr int max_peers = 32767;
inline constexpr std::int16_t bad_destination = -3;

// In a narrower type, the rank of a large job could be taken for `discard`. A value beyond an int
// becomes the nearest one, which is no rank either.
template <class T>
KEEPIF_HOST_DEVICE int as_destination(T value) {
  static_assert(sizeof(T) >= 4, "keepif: a destination is a 32- or 64-bit integer");
  const auto wide = as_label(value);
  return static_cast<int>(wide) == wide ? static_cast<int>(wide) : wide < 0 ? INT_MIN : INT_MAX;
}

struct departures {
  unsigned long long bad_rows;
  std::int64_t bad_row;  // the first to be found
  std::int64_t bad_value;
  unsigned long long discarded;
};

// One pass over the rows, which labels and counts them. Addresses are in the table's memory space.
struct addressing {
  extent table;
  int rank;
  int peer_count;
  const int* peers;  // ascending; null if every rank is one
  std::int16_t* labels;
  departures* totals;  // followed by a counter for each peer; all zero at first

  [[nodiscard]] KEEPIF_HOST_DEVICE std::int16_t label(int destination) const {
    if (destination == rank) return stay;
    if (destination == discard) return discard;
    int peer = destination;
    if (peers != nullptr) {
      peer = 0;
      for (int step = 1 << 14; step > 0; step /= 2) {
        if (peer + step < peer_count && peers[peer + step] <= destination) peer += step;
      }
    }
    const bool known =
        peer >= 0 && peer < peer_count && (peers == nullptr || peers[peer] == destination);
    return known ? static_cast<std::int16_t>(peer) : bad_destination;
  }

  // The counter of the rows with a label other than `stay`.
  [[nodiscard]] KEEPIF_HOST_DEVICE unsigned long long* counter(int of_label) const {
    if (of_label >= 0) return reinterpret_cast<unsigned long long*>(totals + 1) + of_label;
    return of_label == discard ? &totals->discarded : &totals->bad_rows;
  }
};

struct destinations {
  input array;  // of integers, unless there is a callable
  const void* callable = nullptr;
  // Writes the destinations of the rows from `first` on.
  void (*on_host)(const void* callable, std::int64_t first, int rows, int* ranks) = nullptr;
  // It returns a cudaError_t.
  int (*on_device)(const void* callable, const addressing&, const gpu::launch&) = nullptr;
};

template <class Callable>
struct destination_function {};

template <class Callable>
struct binding<host_space, false, destination_function<Callable>> {
  static void evaluate(const void* callable, std::int64_t first, int rows, int* ranks) {
    const auto& destination = *static_cast<const Callable*>(callable);
    for (int i = 0; i < rows; ++i) ranks[i] = as_destination(destination(first + i));
  }

  static void bind(destinations& erased) {
    require_host_callable<Callable>();
    erased.on_host = evaluate;
  }
};

template <class Space, class Destinations>
destinations erase_destinations(const Destinations& given) {
  destinations erased;
  if constexpr (is_array<const Destinations&>) {
    static_cast<void>(&as_destination<std::remove_cv_t<
                          typename decltype(as_input(given).array)::element>>);  // checks the type
    erased.array = erase_labels<Space>(given).array;
    erased.array.name = "the array of destinations";
  } else {
    erased.callable = &given;
    binding<Space, false, destination_function<Destinations>>::bind(erased);
  }
  return erased;
}

}  // namespace keepif::detail
