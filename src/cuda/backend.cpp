// Making a device workspace, and launching its kernels.
#include "backend.hpp"

#include "core/fail.hpp"

namespace keepif::detail {

namespace gpu {

device_backend::device_backend(const limits& sized_for, void* borrowed)
    : backend(sized_for, current_device()),
      device_(device_shape::of(place)),
      owned_(borrowed != nullptr ? nullptr : allocate(device_scratch_bytes(serves), "a workspace")),
      parts_(serves, borrowed != nullptr ? borrowed : owned_.get()) {
  scratch_region = {borrowed != nullptr ? borrowed : owned_.get(),
                    static_cast<std::int64_t>(device_scratch_bytes(serves))};
  if (borrowed != nullptr) {
    check_address(borrowed, "the scratch", nullptr);
    // A pool hands out memory that work on some stream may still be using.
    check(cudaDeviceSynchronize(), "waiting for the scratch to be free");
  }
  for (const kernel* each : library_kernels()) {
    kernel_facts facts{};
    check(each->inspect(*each, facts), "loading keepif's kernels");
  }
  clear_now(&state(), parts_.cleared_bytes);
}

std::optional<diagnosis> device_backend::unusable(const void* address, native_stream stream) const {
  return unreachable(address, place, stream);
}

void device_backend::begin() {
  if (const int current = current_device(); current != place) {
    fail({.code = errc::wrong_device,
          .why = reason::other_gpu_current,
          .problem = text("the workspace is on GPU {} but GPU {} is current", place, current),
          .remedy = "call cudaSetDevice first"});
  }
}

void device_backend::take_paths(path_record& taken) {
  const char* doing = "reading the paths taken";
  path_record noted{};
  check(cudaDeviceSynchronize(), doing);
  check(cudaMemcpy(&noted, &state().paths, sizeof noted, cudaMemcpyDeviceToHost), doing);
  clear_now(&state().paths, sizeof noted);
  std::ranges::transform(taken.taken, noted.taken, taken.taken, std::logical_or());
}

kernel_facts device_backend::facts_of(const kernel& which) const {
  check_layout(which.layout, kernel_layout_version);
  const bool cached = place < kernel::cached_devices;
  kernel_facts facts = cached ? which.facts[place].load(std::memory_order_relaxed) : kernel_facts{};
  if (facts.known) return facts;
  check(which.inspect(which, facts), "loading a kernel");
  if (cached) which.facts[place].store(facts, std::memory_order_relaxed);
  return facts;
}

void device_backend::run(const kernel& which, const grid& on, const void* args,
                         const void* callable) const {
  const bool early = facts_of(which).starts_early;
  void* arguments[] = {const_cast<void*>(args), const_cast<void*>(callable)};
  check(which.launch(which, on, early, arguments), "launching a kernel");
}

budget device_backend::budget_of(const kernel& which) const {
  return {device_.pool_bytes(facts_of(which).static_shared_bytes), parts_.memory.status_slots};
}

bool device_backend::is_heavy(const erased_callable& callable) const {
  if (callable.sweep != nullptr)
    return facts_of(*callable.sweep).local_bytes > tuning.sweep_local_bytes;
  return facts_of(*callable.first_pass).blocks_per_sm < tuning.move.blocks_per_sm;
}

grid device_backend::over_rows(const job& j, shape block, int rows_each) const {
  const std::int64_t blocks = j.table.capacity() / (std::int64_t{block.threads} * rows_each) + 1;
  const int most = std::min(device_.resident_blocks(block), max_plan_segments);
  return {static_cast<int>(std::min<std::int64_t>(blocks, most)), 0, j.stream};
}

}  // namespace gpu

std::unique_ptr<backend> make_device_backend(const limits& serves, void* borrowed) {
  return std::make_unique<gpu::device_backend>(serves, borrowed);
}

std::size_t device_scratch_bytes(const limits& serves) {
  return gpu::layout(serves, nullptr).bytes;
}

}  // namespace keepif::detail
