// Takes the place of src/cuda in a build for the CPU alone.
#include "backend.hpp"
#include "fail.hpp"

namespace keepif::detail {

namespace {

[[noreturn]] void refuse() {
  fail({.code = errc::no_device,
        .why = reason::built_without_cuda,
        .problem = "this build has no GPU back end",
        .remedy = "use keepif::host, or build with KEEPIF_CUDA=ON"});
}

}  // namespace

std::unique_ptr<backend> make_device_backend(const limits& /*serves*/, void* /*borrowed*/) {
  refuse();
}

std::size_t device_scratch_bytes(const limits& /*serves*/) { refuse(); }

bool is_device_only(const void* /*address*/) { return false; }

}  // namespace keepif::detail
