// Thrust on eight zipped floats, with pooled memory so that it is not charged for cudaMalloc.
#include <thrust/execution_policy.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/sort.h>

#include "zip.cuh"

namespace bench {

namespace {

struct arena {
  using value_type = char;
  char* base;
  std::int64_t size;
  std::int64_t used = 0;

  char* allocate(std::ptrdiff_t bytes) {
    char* start = base + used;
    used += (bytes + 511) / 512 * 512;
    if (used > size) throw std::runtime_error("Thrust's pool is too small");
    return start;
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}
};

}  // namespace

void add_thrust_rivals(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  if (!eight<float>::fits(*t.job.columns) || (action != verb::compact && action != verb::partition))
    return;
  const auto first = eight<float>::rows(t.columns);
  const auto last = first + t.rows;
  const std::int64_t pool_bytes = t.table_bytes() * 9 / 4 + (16 << 20);
  char* pool = t.allocate<char>(pool_bytes);
  auto* flags = t.allocate<std::uint8_t>(t.rows);

  // call(policy) returns the count, which Thrust gives to the host.
  const auto add = [&](const char* name, outcome result, auto call) {
    arena sizing{pool, pool_bytes};
    call(thrust::cuda::par_nosync(sizing).on(t.stream));
    const auto count = std::make_shared<std::int64_t>();
    methods.push_back({name, role::stock, sizing.used,
                       [=, &t] {
                         arena memory{pool, pool_bytes};
                         *count = call(thrust::cuda::par_nosync(memory).on(t.stream));
                       },
                       result, false, count});
  };
  const outcome both_sides{place::table, place::table};
  if (action == verb::compact) {
    add("thrust::remove_if", {}, [=](auto policy) {
      return thrust::remove_if(policy, first, last, row_is<false>{}) - first;
    });
  }
  add("thrust::stable_partition", both_sides, [=](auto policy) {
    return thrust::stable_partition(policy, first, last, row_is<true>{}) - first;
  });
  // The sort is not charged for finding the count.
  add("thrust::stable_sort_by_key", both_sides, [=, &t](auto policy) {
    mark_rows(t, flags, false);
    thrust::stable_sort_by_key(policy, flags, flags + t.rows, first);
    return t.kept;
  });
}

}  // namespace bench
