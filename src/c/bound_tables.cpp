#include "bound_tables.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace keepif::detail::c {

namespace {

// The bindings of device workspaces.
struct registry {
  std::mutex lock;
  std::set<binding*> all;

  // It is never destroyed, because bindings may be until the very end of the program.
  static registry& get() {
    static auto* only = new registry;
    return *only;
  }
};

}  // namespace

std::shared_ptr<binding> binding::make(backend& ws) {
  // NOLINTNEXTLINE(modernize-make-shared): it cannot use braces
  if (ws.place == backend::on_host) return std::shared_ptr<binding>(new binding{{}, &ws});
  const std::shared_ptr<binding> made(new binding{{}, &ws}, [](binding* doomed) {
    const std::scoped_lock guard(registry::get().lock);
    registry::get().all.erase(doomed);
    delete doomed;
  });
  const std::scoped_lock guard(registry::get().lock);
  registry::get().all.insert(made.get());
  return made;
}

void binding_locks::lock() {
  const auto wanted = std::span(wanted_).first(count_);
  std::ranges::sort(wanted);
  count_ -= std::ranges::unique(wanted).size();
  for (; locked_ < count_; ++locked_) wanted_[locked_]->lock.lock();
}

binding_locks::~binding_locks() {
  while (locked_ > 0) wanted_[--locked_]->lock.unlock();
}

// All are locked together, so that none can catch the failure again from one that still has it.
void forget_everywhere(const failure& reported, int device) {
  const std::scoped_lock guard(registry::get().lock);
  std::vector<std::unique_lock<std::mutex>> locks;
  for (binding* each : registry::get().all) locks.emplace_back(each->lock);
  for (const binding* each : registry::get().all) {
    if (each->workspace != nullptr && each->workspace->place == device) {
      each->workspace->forget(reported);
    }
  }
}

}  // namespace keepif::detail::c
