// Mistakes that must not compile. MISTAKE picks one; with none, the file compiles.
#include <vector>

#include <keepif/keepif.hpp>

// NOLINTNEXTLINE(misc-use-internal-linkage): it is only compiled
void misuse(float* x, keepif::workspace<keepif::host_space>& on_cpu,
            [[maybe_unused]] keepif::workspace<keepif::device_space>& on_gpu,
            const keepif::table& t) {
  keepif::compact(on_cpu, t, keepif::keep_if(x, keepif::greater(0.5F)));
#if MISTAKE == 1
  keepif::compact(on_cpu, t, keepif::keep_if(x, keepif::greater(0.5)));
#elif MISTAKE == 2
  keepif::column(static_cast<void*>(x));
#elif MISTAKE == 3
  keepif::update_and_compact(on_cpu, t, std::tuple{x}, [](float value) { return ++value > 0; });
#elif MISTAKE == 4
  keepif::compact(on_gpu, t, keepif::keep_if(x, [](float value) { return value > 0; }));
#elif MISTAKE == 5
  keepif::column(std::vector<float>(3));
#elif MISTAKE == 6
  keepif::keep_where(x);
#elif MISTAKE == 7
  keepif::compact(on_cpu, t, keepif::keep_if(x, [] __device__(float value) { return value > 0; }));
#elif MISTAKE == 8
  const auto counting = [seen = 0](float /*value*/) mutable { return ++seen > 1; };
  keepif::compact(on_cpu, t, keepif::keep_if(x, keepif::parallel(counting)));
#elif MISTAKE == 9
  keepif::compact(on_cpu, t, keepif::keep_if(x, [](float a, float b) { return a > b; }));
#endif
}
