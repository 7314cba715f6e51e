// The library's own callables go through the same kernels and the same erasure as a user's.
#pragma once

#include <new>

#include <keepif/detail/cuda/kernels/erase.cuh>

#include "backend.hpp"

namespace keepif::detail::gpu {

template <class Function>
erased_callable erase_builtin(const Function& function, builtin_room& room) {
  static_assert(sizeof function <= sizeof room && !runs_users_code<Function>);
  constexpr bool sweeps = requires { requires Function::inputs > 0; };
  const auto* held = new (room.bytes) Function(function);
  return eraser<device_space, Function, sweeps>::erase(*held);
}

// Call it at namespace scope, so that every workspace loads their kernels.
template <class... Functions>
bool preload() {
  builtin_room room;
  const erased_callable all[] = {erase_builtin(Functions{}, room)...};
  for (const erased_callable& each : all) {
    library_kernels().push_back(each.first_pass);
    if (each.sweep != nullptr) library_kernels().push_back(each.sweep);
  }
  return true;
}

// The decisions of the last first pass. Rows that have been added since then stay.
struct stayed : builtin {
  const mask_word* mask;
  const pass_summary* summary;

  __device__ bool operator()(std::int64_t row) const {
    const std::int64_t offset = row - summary->rows.begin;
    return row >= summary->rows.end || (mask[offset / word_bits] >> offset % word_bits & 1) != 0;
  }
};

}  // namespace keepif::detail::gpu
