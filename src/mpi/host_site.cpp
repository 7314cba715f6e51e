#include <cstdlib>
#include <cstring>

#include "../fail.hpp"
#include "../host/threads.hpp"
#include "site.hpp"

namespace keepif::detail {

namespace {

// Threads may run this at once.
void address_batch(const destinations& given, const addressing& pass, std::int64_t first,
                   int rows) {
  int to[cpu::tuning::batch_rows];
  given.on_host(given.callable, first, rows, to);
  std::int16_t* labels = pass.labels + first;
  std::fill_n(labels, rows, stay);

  // Few rows leave, so they are looked for eight at a time.
  std::uint8_t leaves[cpu::tuning::batch_rows + 8];
  for (int i = 0, rank = pass.rank; i < rows; ++i) leaves[i] = to[i] != rank ? 1 : 0;
  std::fill_n(leaves + rows, 8, 0);
  for (int group = 0; group < rows; group += 8) {
    std::uint64_t flags = 0;
    std::memcpy(&flags, leaves + group, sizeof flags);
    for (; flags != 0; flags &= flags - 1) {
      const int i = group + __builtin_ctzll(flags) / 8;
      labels[i] = pass.label(to[i]);
      if (__atomic_fetch_add(pass.counter(labels[i]), 1, __ATOMIC_RELAXED) == 0 &&
          labels[i] == bad_destination) {
        pass.totals->bad_row = first + i;
        pass.totals->bad_value = to[i];
      }
    }
  }
}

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

  void address(const destinations& given, addressing pass, std::uint64_t* found, int words,
               CUstream_st* /*stream*/) override {
    std::fill_n(found, words, 0);
    pass.totals = reinterpret_cast<departures*>(found);  // the host needs no copy
    const std::int64_t rows = pass.table.count.load();
    if (pass.table.check(rows, table_id::main)) return;  // `size` reports it
    as_callable<host_space>(given, [&](const destinations& to) {
      cpu::for_each_range(cpu::threads_for(rows * 8), rows,
                          [&](std::int64_t first, std::int64_t last) {
                            cpu::for_each_batch(first, last, [&](std::int64_t batch, int size) {
                              address_batch(to, pass, batch, size);
                            });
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
