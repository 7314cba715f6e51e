// Takes the place of highway.cpp in a build without Highway.
#include "simd.hpp"

namespace keepif::detail::cpu::simd {

std::int64_t compare(const void* /*keys*/, std::int64_t /*key_bytes*/, const key_test& /*range*/,
                     std::uint64_t* /*mask*/, std::int64_t /*words*/) {
  return 0;
}

std::int64_t compress(const run& /*rows*/, const std::uint64_t* /*mask*/, std::uint64_t /*flip*/,
                      char*& /*to*/) {
  return 0;
}

std::int64_t sift(const run& /*keys*/, const key_test& /*range*/, std::uint64_t* /*mask*/,
                  char*& /*to*/) {
  return 0;
}

bool compresses(std::int64_t /*bytes*/) { return false; }

int group_size() { return 1; }

std::int64_t count(const std::uint64_t* /*mask*/, std::int64_t /*words*/, std::int64_t& /*total*/) {
  return 0;
}

}  // namespace keepif::detail::cpu::simd
