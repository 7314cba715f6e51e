// What a back end provides: the state behind a workspace, and the verbs on it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include <keepif/detail/append_target.hpp>
#include <keepif/detail/labelling.hpp>
#include <keepif/detail/path.hpp>
#include <keepif/detail/selection.hpp>

#include "job.hpp"
#include "memory_map.hpp"

namespace keepif::detail {

// The tables that a workspace serves.
struct limits {
  std::int64_t capacity;
  std::int64_t widest;
  std::int64_t spill_bytes;  // 0 unless made for_partition
};

class backend {
 public:
  static constexpr int on_host = -1;

  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  // Why the back end cannot work on `address`, if it cannot. The problem lacks its subject.
  [[nodiscard]] virtual std::optional<diagnosis> unusable(const void* address,
                                                          native_stream stream) const = 0;
  // Throws that. If the address is in a column, `name` has a {0} for it.
  KEEPIF_API void check_address(const void* address, const char* name, native_stream stream,
                                int column = -1) const;
  // Throws unless a verb can start now.
  virtual void begin() = 0;

  virtual void compact(const job& j, const selection& selector) = 0;
  virtual void compact_unordered(const job& j, const selection& selector) = 0;
  virtual void partition(const job& j, const selection& selector, const integers& dropped) = 0;
  virtual void extract(const job& j, const selection& selector, const table_view& outbox) = 0;
  // The halves of a split. The first uses only the outboxes' sizes, and commits every count. The
  // second uses only their columns, and moves the rows.
  virtual void count_labels(const job& j, const labelling& labels, table_list outboxes) = 0;
  virtual void route(const job& j, const labelling& labels, table_list outboxes) = 0;
  // Writes the maps and the new count, and moves nothing.
  virtual void select_indices(const job& j, const selection& selector) = 0;
  virtual void append(const table_view& to, const table_view& from, native_stream stream) = 0;

  virtual void set_size(const extent& table, std::int64_t rows, native_stream stream) = 0;
  virtual void size_async(const extent& table, const integers& to, native_stream stream) = 0;
  virtual report wait(const extent& table, native_stream stream) = 0;

  // In the back end's memory space.
  [[nodiscard]] virtual error_record* errors() = 0;

  // The rest matter only where verbs run later than they are called.
  [[nodiscard]] virtual running_verb* running() { return nullptr; }
  // Clears an error that another workspace has reported, if this one holds it too.
  virtual void forget(const failure& /*shared*/) {}
  virtual void take_paths(path_record& /*taken*/) {}

  const limits serves;
  const int place;  // on_host, or the GPU's ordinal
  region scratch_region;
  // Room for the outboxes of a split, which may not allocate.
  std::array<table_view, max_outboxes> outbox_views;

  // Checks that passed recently, and are slow to repeat on every step.
  struct {
    std::array<const void*, 8> addresses{};
    std::size_t next_address = 0;
    std::array<std::uint64_t, max_outboxes + 1> tables{};  // serials of a table and its partners
  } verified;

 protected:
  backend(const limits& sized_for, int where) : serves(sized_for), place(where) {}
};

// `borrowed` is null, or at least as large as the matching function below says.
std::unique_ptr<backend> make_host_backend(const limits& serves, void* borrowed);
std::unique_ptr<backend> make_device_backend(const limits& serves, void* borrowed);
std::size_t host_scratch_bytes(const limits& serves);
std::size_t device_scratch_bytes(const limits& serves);

// Whether `address` is GPU memory that the CPU cannot touch.
bool is_device_only(const void* address);

}  // namespace keepif::detail
