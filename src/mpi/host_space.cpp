#include <cstdlib>
#include <cstring>

#include "core/fail.hpp"
#include "memory_space.hpp"

namespace keepif::detail {

namespace {

class on_host final : public erasing_space<host_space> {
 public:
  memory allocate(std::size_t bytes) override {
    void* made = std::calloc(bytes + 1, 1);
    if (made == nullptr)
      fail(errc::out_of_memory, "a buffer of {} bytes could not be allocated", bytes);
    return {made, std::free};
  }

  memory allocate_shared(std::size_t bytes) override { return allocate(bytes); }

  void copy(void* to, const void* from, std::size_t bytes, native_stream /*stream*/) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void fill(void* to, int byte, std::size_t bytes, native_stream /*stream*/) override {
    std::memset(to, byte, bytes);
  }

  void wait(native_stream /*stream*/) override {}
};

}  // namespace

std::unique_ptr<memory_space> make_host_space() { return std::make_unique<on_host>(); }

#if !KEEPIF_WITH_CUDA
std::unique_ptr<memory_space> make_device_space() {
  fail(errc::no_device, "this build has no GPU back end; use keepif::host");
}
#endif

}  // namespace keepif::detail
