#include <cstdlib>

#include <keepif/keepif.cuh>

int main() {
  int* memory = nullptr;  // a count and three rows
  if (cudaMallocManaged(&memory, 4 * sizeof(int)) != cudaSuccess) {
    return std::getenv("KEEPIF_REQUIRE_GPU") != nullptr ? 1 : 0;  // it linked and started
  }
  int* id = memory + 1;
  for (int i = 0; i < 3; ++i) id[i] = i;
  *memory = 3;
  const keepif::table t(3, memory, {id});
  keepif::workspace ws(keepif::device, t);
  keepif::compact(ws, t, keepif::keep_if(id, [] __device__(int i) { return i != 1; }));
  return keepif::size(ws, t, nullptr) == 2 && id[1] == 2 ? 0 : 1;
}
