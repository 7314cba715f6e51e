// What keepif_table_bind promises: tables that share their workspaces' failures, and lock them.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "core/backend.hpp"

namespace keepif::detail::c {

// A workspace shares this with the tables that are bound to it.
struct binding {
  std::mutex lock;
  backend* workspace;  // null once it has been destroyed

  static std::shared_ptr<binding> make(backend& ws);
};

// Locks the bindings of one call. They are taken in the order of their addresses, so that calls
// cannot block each other for ever.
class binding_locks {
 public:
  binding_locks() = default;
  binding_locks(const binding_locks&) = delete;
  binding_locks& operator=(const binding_locks&) = delete;
  ~binding_locks();

  // It ignores null.
  void add(binding* one) {
    if (one != nullptr) wanted_[count_++] = one;
  }
  void lock();

 private:
  std::array<binding*, max_outboxes + 1> wanted_;
  std::size_t count_ = 0;
  std::size_t locked_ = 0;
};

// Frees every workspace on GPU `device` that a failure has stopped. No binding may be locked by the
// calling thread.
void forget_everywhere(const failure& reported, int device);

}  // namespace keepif::detail::c
