// Times the GPU cells. A filter destroys its input, so a timed step is "redraw, then filter", and
// the time of the redraw alone is subtracted.
#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "table.cuh"

namespace bench {

namespace {

template <class Work>
double median_us(int samples, Work work) {
  std::vector<double> times;
  for (int i = 0; i < samples; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::ranges::sort(times);
  return times[samples / 2];
}

// How many steps are timed together: enough to hide the wait at their end.
int usual_steps(const gpu_table& t) {
  if (t.rows <= 1 << 16) return 64;  // however wide, few rows may take only microseconds
  return static_cast<int>(std::clamp<std::int64_t>((1 << 29) / t.table_bytes(), 1, 64));
}

// Fewer for a slow method, which hides the wait by itself.
int steps_for(const gpu_table& t, const std::function<void()>& filter) {
  constexpr double longest_batch_us = 8000;
  const double us = median_us(3, [&] {
    t.redraw();
    filter();
    ok(cudaStreamSynchronize(t.stream));
  });
  int steps = usual_steps(t);
  while (steps > 1 && steps * us > longest_batch_us) steps /= 2;
  return steps;
}

double step_us(const gpu_table& t, const std::function<void()>& filter, int steps, bool in_graph) {
  const auto enqueue = [&] {
    for (int i = 0; i < steps; ++i) {
      t.redraw();
      filter();
    }
  };
  cudaGraph_t graph{};
  cudaGraphExec_t executable{};
  if (in_graph) {
    ok(cudaStreamBeginCapture(t.stream, cudaStreamCaptureModeGlobal));
    enqueue();
    ok(cudaStreamEndCapture(t.stream, &graph));
    ok(cudaGraphInstantiate(&executable, graph, 0));
  }
  const auto batch = [&] {
    in_graph ? ok(cudaGraphLaunch(executable, t.stream)) : enqueue();
    ok(cudaStreamSynchronize(t.stream));
  };
  batch();
  const double us = median_us(t.table_bytes() > 1 << 30 ? 3 : 5, batch) / steps;
  if (in_graph) {
    ok(cudaGraphExecDestroy(executable));
    ok(cudaGraphDestroy(graph));
  }
  return us;
}

// Bytes read plus bytes written, a microsecond: the better of a copy kernel and cudaMemcpy.
double copy_speed() {
  static const double speed = [] {
    const cell job{0, verb::append, find_shape("16"), 1 << 26, 1 << 26, {0}};
    const gpu_table t(job);
    const auto by_kernel = [&] { copy_columns(t, t.columns, t.second, t.rows); };
    const auto by_memcpy = [&] {
      ok(cudaMemcpyAsync(t.second.data[0], t.columns.data[0], t.table_bytes(),
                         cudaMemcpyDeviceToDevice, t.stream));
    };
    const double us = std::min(step_us(t, by_kernel, 1, true), step_us(t, by_memcpy, 1, false)) -
                      step_us(t, [] {}, 1, true);
    return 2 * static_cast<double>(t.table_bytes()) / us;
  }();
  return speed;
}

void add_rivals(method_list& methods, gpu_table& t) {
  method_list rivals;
  for (const auto add : {add_zipped_rivals, add_swept_rivals, add_column_rivals, add_index_rivals,
                         add_thrust_rivals}) {
    add(rivals, t);
  }
  for (method& m : rivals) {
    if (needs_preparing(t.job) && !m.fused) {
      m.run = [&t, select = m.run] {
        prepare(t);
        select();
      };
    }
    methods.push_back(std::move(m));
  }
}

__global__ void nothing() {}

}  // namespace

std::string gpu_name() {
  cudaDeviceProp properties{};
  if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess) return "";
  return std::string(properties.name) + ", copies " +
         std::to_string(std::lround(copy_speed() / 1000)) + " GB/s";
}

result run_on_gpu(const cell& job, bool rivals) {
  gpu_table t(job);
  method_list methods;
  add_keepif(methods, t, rivals);
  if (rivals) add_rivals(methods, t);
  add_yardsticks(methods, t);

  result found{job, bytes_to_move(job, t.kept, t.prefix, t.holes) / copy_speed(), {}};
  std::map<std::pair<int, bool>, double> redraw_us;
  const auto filter_us = [&](const method& m, int steps, bool in_graph) {
    const auto [redraw, is_new] = redraw_us.try_emplace({steps, in_graph});
    if (is_new) redraw->second = step_us(t, [] {}, steps, in_graph);
    return step_us(t, m.run, steps, in_graph) - redraw->second;
  };
  for (const method& m : methods) {
    if (m.kind == role::unbuilt) {
      found.timings.push_back({m.name, m.kind, 0});
      continue;
    }
    if (m.kind != role::yardstick) {
      t.fill();
      m.run();
      if (!t.shows(m.result, m.host_count.get()))
        throw std::runtime_error(m.name + " gave a wrong result");
    }
    const int steps = steps_for(t, m.run);
    const timing timed{m.name, m.kind, m.scratch_bytes, filter_us(m, steps, false),
                       m.capturable ? filter_us(m, steps, true) : not_timed};
    // Methods that share a name are variants of one rival, and the fastest stands for it.
    if (found.timings.empty() || found.timings.back().method != m.name) {
      found.timings.push_back(timed);
    } else {
      found.timings.back().direct_us = std::fmin(found.timings.back().direct_us, timed.direct_us);
      found.timings.back().graph_us = std::fmin(found.timings.back().graph_us, timed.graph_us);
    }
  }
  return found;
}

double gpu_call_overhead_us() {
  const cell job{0, verb::compact, find_shape("8f"), 1000, 1000, {0}};
  gpu_table t(job);
  method_list methods;
  add_keepif(methods, t, false);
  // Few enough calls that the queue never fills, and interleaved so that both see the same machine.
  constexpr int calls = 100;
  const auto queueing_us = [&](const std::function<void()>& call) {
    ok(cudaStreamSynchronize(t.stream));
    return median_us(1,
                     [&] {
                       for (int i = 0; i < calls; ++i) call();
                     }) /
           calls;
  };
  std::vector<double> added(101);
  for (double& us : added)
    us = queueing_us(methods[0].run) - queueing_us([&] { nothing<<<1, block, 0, t.stream>>>(); });
  ok(cudaStreamSynchronize(t.stream));
  std::ranges::sort(added);
  return added[added.size() / 2];
}

}  // namespace bench
