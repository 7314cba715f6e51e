#include <vector>

#include <keepif/keepif.hpp>

#if defined(_OPENMP) || defined(CUDART_VERSION)
#error "keepif brought OpenMP or CUDA into a plain C++ file"
#endif

int main() {
  std::vector<float> x = {0.1F, 0.9F, 0.7F};
  std::vector<int> id = {0, 1, 2};
  int count = 3;
  const keepif::table t(3, &count, {x, id});
  keepif::workspace ws(keepif::host, t);
  keepif::compact(ws, t, keepif::keep_if(x, [](float value) { return value > 0.5F; }));
  return count == 2 && id[0] == 1 && id[1] == 2 ? 0 : 1;
}
