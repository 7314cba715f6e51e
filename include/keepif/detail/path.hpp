// The ways in which a call can do its work. Tests ask which it took, so that retuning cannot take
// one out of their reach unnoticed.
#pragma once

#include <cstdint>

#include <keepif/detail/macros.hpp>

namespace keepif::detail {

enum class path : std::uint8_t {
  // Both back ends.
  plan,
  count_labels,
  births,       // a callable added rows to its own table
  sliced_rows,  // rows so wide that their bytes are shared out
  spill,        // partition set its smaller side aside
  backwards,    // and slid the dropped rows

  // The GPU.
  sweep_on_chip,    // a tile a block, in one stage
  sweep_in_stages,  // a tile a block
  sweep_in_waves,
  slide,
  pull,
  no_spill,          // partition moved both sides straight to their places
  bands,             // blocks shared the bytes of a row
  repeated_band,     // of a column with very many slices or planes
  several_launches,  // of the kernel that moves rows

  // The CPU.
  in_parts,
  threads,
  buffered_rounds,

  end
};

// A byte for each, so that any thread can note one with a plain store.
struct path_record {
  bool taken[static_cast<int>(path::end)];

  KEEPIF_HOST_DEVICE bool& operator[](path which) { return taken[static_cast<int>(which)]; }
};

class backend;

// The paths of this thread's calls on `ws`, since it last asked. It waits for the whole device.
KEEPIF_API path_record take_paths(backend* ws);

}  // namespace keepif::detail
