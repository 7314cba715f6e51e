#pragma once

#include <cstddef>
#include <cstdint>

namespace keepif::detail {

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

}  // namespace keepif::detail
