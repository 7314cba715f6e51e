// What a back end provides. Its verbs get arguments that have already been checked.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <keepif/detail/failure.hpp>
#include <keepif/detail/labelling.hpp>
#include <keepif/detail/selection.hpp>
#include <keepif/workspace.hpp>

#include "index_maps.hpp"
#include "table_data.hpp"

namespace keepif::detail {

// What all the filtering verbs are given.
struct job {
  const table_data& table;
  bounds rows;
  integers new_count;
  index_maps maps;
  CUstream_st* stream;
};

struct outbox_list {
  const table* tables;
  int count;

  const table_data& operator[](int index) const { return tables[index].data(); }
};

// The tables that a workspace serves.
struct limits {
  std::int64_t capacity;
  std::int64_t widest;
  std::int64_t spill_bytes;  // 0 unless made for_partition
};

// Split has no other use for the spill area, so it remembers labels there if that holds more.
inline void lend_spill(char* spill, const limits& serves, std::uint8_t*& labels,
                       std::int64_t& slots) {
  if (serves.spill_bytes <= slots) return;
  labels = reinterpret_cast<std::uint8_t*>(spill);
  slots = std::min(serves.spill_bytes, std::int64_t{1} << 31);
}

// Cuts one allocation into aligned parts. With no memory it only adds up their sizes.
class carver {
 public:
  static constexpr std::size_t alignment = 128;

  explicit carver(void* memory = nullptr)
      : memory_(static_cast<char*>(memory)),
        used_(memory != nullptr ? -reinterpret_cast<std::uintptr_t>(memory) % alignment
                                : alignment) {}

  template <class T>
  T* take(std::int64_t count) {
    T* part = memory_ != nullptr ? reinterpret_cast<T*>(memory_ + used_) : nullptr;
    used_ += (count * sizeof(T) + alignment - 1) / alignment * alignment;
    return part;
  }

  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  char* memory_;
  std::size_t used_;
};

class backend {
 public:
  static constexpr int on_host = -1;

  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  virtual ~backend() = default;

  // Throws unless the back end can work on `address`. `name` and `index` say what it is.
  virtual void check_address(const void* address, const char* name, int index) const = 0;
  // Throws unless a verb can start now.
  virtual void begin() = 0;

  virtual void compact(const job& j, const selection& selector) = 0;
  virtual void compact_unordered(const job& j, const selection& selector) = 0;
  virtual void partition(const job& j, const selection& selector, const integers& dropped) = 0;
  virtual void extract(const job& j, const selection& selector, const table_data& outbox) = 0;
  virtual void split(const job& j, const labelling& labels, outbox_list outboxes) = 0;
  // Writes the maps and the new count, and moves nothing.
  virtual void select_indices(const job& j, const selection& selector) = 0;
  virtual void append(const table_data& to, const table_data& from, CUstream_st* stream) = 0;

  virtual void set_size(const extent& table, std::int64_t rows, CUstream_st* stream) = 0;
  virtual void size_async(const extent& table, const integers& to, CUstream_st* stream) = 0;
  // Throws any recorded error; returns the count if there is one.
  virtual std::int64_t wait(const extent& table, CUstream_st* stream) = 0;

  // In the back end's memory space.
  [[nodiscard]] virtual error_record* errors() = 0;

  const limits serves;
  const int place;  // on_host, or the GPU's ordinal
  region scratch_region;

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
