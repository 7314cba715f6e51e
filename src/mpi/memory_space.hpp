// What an exchange needs from the place where its tables are: the CPU or a GPU.
#pragma once

#include <memory>
#include <optional>

#include <keepif/detail/peer_map.hpp>

namespace keepif::detail {

// The labels for one of several splits, which serves the peers from `first` on. Rows for others
// stay.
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
struct destination_reader {
  const void* values;
  int bytes;

  KEEPIF_HOST_DEVICE std::int64_t operator()(std::int64_t row) const {
    return bytes == 4 ? static_cast<const std::int32_t*>(values)[row]
                      : static_cast<const std::int64_t*>(values)[row];
  }
};

class memory_space {
 public:
  using memory = std::shared_ptr<void>;

  memory_space() = default;
  memory_space(const memory_space&) = delete;
  memory_space& operator=(const memory_space&) = delete;
  virtual ~memory_space() = default;

  // Memory in the tables' space.
  virtual memory allocate(std::size_t bytes) = 0;
  // Host memory that the verbs can use too.
  virtual memory allocate_shared(std::size_t bytes) = 0;

  // These are in stream order.
  virtual void copy(void* to, const void* from, std::size_t bytes, native_stream stream) = 0;
  virtual void fill(void* to, int byte, std::size_t bytes, native_stream stream) = 0;
  virtual void wait(native_stream stream) = 0;

  // The result is valid until the next call.
  virtual labelling erase(const label_window& window) = 0;
  virtual labelling erase(const destination_reader& array, const peer_map& peers) = 0;
};

// What the two spaces share: holding the library's own callables while they are erased.
template <class Space>
class erasing_space : public memory_space {
 public:
  labelling erase(const label_window& window) final { return erase_held(window_, window, {}); }
  labelling erase(const destination_reader& array, const peer_map& peers) final {
    return erase_held(array_, array, peers);
  }

 private:
  template <class Callable, class Map>
  struct held {
    parallel_callable<Callable> callable;
    std::optional<decltype(make_labels<Space>(callable, std::declval<Map>()))> function;
  };

  template <class Callable, class Map>
  static labelling erase_held(held<Callable, Map>& room, const Callable& callable,
                              const std::type_identity_t<Map>& map) {
    room.callable = {callable};
    return detail::erase<Space>(room.function.emplace(make_labels<Space>(room.callable, map)));
  }

  held<label_window, plain_labels> window_{};
  held<destination_reader, peer_map> array_{};
};

std::unique_ptr<memory_space> make_host_space();
std::unique_ptr<memory_space> make_device_space();

}  // namespace keepif::detail
