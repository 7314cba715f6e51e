// What an exchange needs from the place where its tables are: the CPU or a GPU.
#pragma once

#include <memory>

#include <keepif/detail/destinations.hpp>

namespace keepif::detail {

// The labels for one `split`, which serves the peers from `first` on. Rows for others stay.
struct label_window {
  const std::int16_t* labels;
  int first;
  bool discards;

  KEEPIF_HOST_DEVICE int operator()(std::int64_t row) const {
    const int label = labels[row];
    if (label == discard) return discards ? discard : stay;
    return label >= first && label < first + max_outboxes ? label - first : stay;
  }
};

// The destinations in an array, as a callable.
template <class T>
struct array_reader {
  const T* values;
  KEEPIF_HOST_DEVICE T operator()(std::int64_t row) const { return values[row]; }
};

// Calls body(erased) with `given` as a callable.
template <class Space, class Body>
void as_callable(const destinations& given, Body body) {
  const array_reader<int> narrow{static_cast<const int*>(given.array.data)};
  const array_reader<std::int64_t> wide{static_cast<const std::int64_t*>(given.array.data)};
  if (given.callable != nullptr) return body(given);
  body(given.array.bytes == 4 ? erase_destinations<Space>(narrow)
                              : erase_destinations<Space>(wide));
}

class site {
 public:
  using memory = std::shared_ptr<void>;

  site() = default;
  site(const site&) = delete;
  site& operator=(const site&) = delete;
  virtual ~site() = default;

  // Zeroed memory in the tables' space.
  virtual memory allocate(std::size_t bytes) = 0;
  // Host memory that the verbs can use too.
  virtual memory allocate_shared(std::size_t bytes) = 0;
  // These are in stream order.
  virtual void copy(void* to, const void* from, std::size_t bytes, CUstream_st* stream) = 0;
  // Runs the pass, and brings its `words` counters to `found`. Its own stay zero.
  virtual void address(const destinations& given, addressing pass, std::uint64_t* found, int words,
                       CUstream_st* stream) = 0;
  virtual void wait(CUstream_st* stream) = 0;

  virtual labelling erase(const label_window& window) = 0;
};

std::unique_ptr<site> make_host_site();
std::unique_ptr<site> make_device_site();

}  // namespace keepif::detail
