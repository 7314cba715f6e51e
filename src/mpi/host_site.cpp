#include <cstdlib>
#include <cstring>

#include "../fail.hpp"
#include "../host/threads.hpp"
#include "site.hpp"

namespace keepif::detail {

namespace {

class host_site final : public site {
 public:
  memory allocate(std::size_t bytes) override {
    void* made = std::calloc(bytes + 1, 1);
    if (made == nullptr)
      fail(errc::out_of_memory, "a buffer of ", bytes, " bytes could not be allocated");
    return {made, std::free};
  }

  memory allocate_shared(std::size_t bytes) override { return allocate(bytes); }

  void copy(void* to, const void* from, std::size_t bytes, CUstream_st* /*stream*/) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }

  void address(const destinations& given, const addressing& pass,
               CUstream_st* /*stream*/) override {
    const std::int64_t rows = pass.table.count.load();
    if (pass.table.check(rows, table_id::main)) return;  // `size` reports it
    as_callable<host_space>(given, [&](const destinations& to) {
      cpu::for_each_range(cpu::threads_for(rows * 8), rows,
                          [&](std::int64_t first, std::int64_t last) {
                            to.on_host(to.callable, pass, first, last);
                          });
    });
  }

  void wait(CUstream_st* /*stream*/) override {}

  labelling erase(const label_window& window) override { return erase_labels<host_space>(window); }
};

}  // namespace

std::unique_ptr<site> make_host_site() { return std::make_unique<host_site>(); }

#if !KEEPIF_WITH_CUDA
std::unique_ptr<site> make_device_site() {
  fail(errc::no_device, "this build has no GPU back end; use keepif::host");
}
#endif

}  // namespace keepif::detail
