// How the destinations of `mpi::migrate` become labels of `split`.
#pragma once

#include <climits>
#include <cstdint>

#include <keepif/detail/atomics.hpp>
#include <keepif/detail/labelling.hpp>

namespace keepif::detail {

inline constexpr int max_peers = INT16_MAX;

// Peers are the ranks that this one may send to, and a row's label is the index of its peer.
// Addresses are in the table's memory space.
struct peer_map {
  static constexpr const char* array_name = "the array of destinations";

  int rank;
  int peer_count;
  const int* peers;  // ascending; null if every rank is one
  // With more peers than a split has outboxes, the rows that leave are noted and counted here,
  // for later splits.
  std::int16_t* noted;
  unsigned long long* counters;

  template <class T>
  [[nodiscard]] bool stays(T value) const {
    return as_label(value) == rank;
  }

  template <class T>
  KEEPIF_HOST_DEVICE int operator()(T value, std::int64_t row) const {
    // In a narrower type, the rank of a large job could be taken for `discard`.
    static_assert(sizeof(T) >= 4, "keepif: a destination is a 32- or 64-bit integer");
    const auto destination = as_label(value);
    if (destination == rank) return stay;
    const int label = destination == discard ? discard : index_of(destination);
    if (label == stay) return as_bad_label(destination);
    if (noted == nullptr) return label;
    noted[row] = static_cast<std::int16_t>(label);
    if (label == discard) return discard;
    fetch_add(counters + label, 1ULL);
    return stay;
  }

  // A label that no split accepts, and from which the error's message can recover the destination.
  KEEPIF_HOST_DEVICE static int as_bad_label(std::int64_t destination) {
    if (destination < INT_MIN + max_outboxes) return INT_MIN;
    if (destination > INT_MAX - max_outboxes) return INT_MAX;
    return static_cast<int>(destination) + (destination < 0 ? -max_outboxes : max_outboxes);
  }

  static std::int64_t destination_of(std::int64_t bad_label) {
    if (bad_label == INT_MIN || bad_label == INT_MAX) return bad_label;
    return bad_label + (bad_label < 0 ? max_outboxes : -max_outboxes);
  }

  // It gives `stay` if the destination is no peer.
  [[nodiscard]] KEEPIF_HOST_DEVICE int index_of(std::int64_t destination) const {
    if (peers == nullptr) {
      return destination >= 0 && destination < peer_count ? static_cast<int>(destination) : stay;
    }
    int peer = 0;
    for (int left = peer_count; left > 1; left -= left / 2) {
      if (peers[peer + left / 2] <= destination) peer += left / 2;
    }
    return peer < peer_count && peers[peer] == destination ? peer : stay;
  }
};

}  // namespace keepif::detail
