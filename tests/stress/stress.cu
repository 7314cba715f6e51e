// Random sequences of every verb against the reference, from several threads, on a busy GPU.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <map>
#include <thread>

#include "world.hpp"

#if KEEPIF_WITH_CUDA
#include "../support/load.cuh"
#endif

namespace testing_keepif {
namespace {

constexpr const char* usage = R"(keepif_stress [--gtest_filter='*gpu*' or '*cpu*'] [options]
  --seconds N    start no new sequence after this long (2)
  --seed N       of the first table; a failure names its seed, which repeats it (1)
  --threads N    host threads, each with its own tables and workspace (3)
  --kilobytes N  the largest table (8000)
  --load 0|1     other kernels compete for the GPU (1)
)";

std::map<std::string, long long> setting = {
    {"--seconds", 2}, {"--seed", 1}, {"--threads", 3}, {"--kilobytes", 8000}, {"--load", 1}};

#if KEEPIF_WITH_CUDA
// In turn: takes the bandwidth, takes most places on the multiprocessors, and rests.
void compete(const std::function<bool()>& going) {
  const gpu_stream stream;
  const array<device, uint4> ballast(1 << 24);
  cudaDeviceProp gpu{};
  cuda_ok(cudaGetDeviceProperties(&gpu, 0));
  const int places = gpu.multiProcessorCount * (gpu.maxThreadsPerMultiProcessor / 1024);
  for (int turn = 0; going(); ++turn) {
    churn<<<100 << turn % 4, 256, 0, stream.get()>>>(ballast.data(), 1 << 24, 8);
    squat<<<places - 1 - turn % 5, 1024, 0, stream.get()>>>(1'000'000);
    cuda_ok(cudaStreamSynchronize(stream.get()));
    std::this_thread::sleep_for(std::chrono::milliseconds(turn % 3));
  }
}
#endif

SUITE_ON_BOTH_BACKENDS(Stress);

TYPED_TEST(Stress, RandomSequences) {
  using clock = std::chrono::steady_clock;
  const auto end = clock::now() + std::chrono::seconds(setting.at("--seconds"));
  const auto going = [&] { return clock::now() < end && !testing::Test::HasFailure(); };
  std::atomic<long long> next_seed{setting.at("--seed")};
  std::atomic<long long> verbs{0};
  const auto work = [&] {
#if KEEPIF_WITH_CUDA
    const auto stream = on_device<TypeParam> ? std::make_unique<gpu_stream>() : nullptr;
    own_stream = stream ? stream->get() : nullptr;
#endif
    do {
      const long long seed = next_seed++;
      SCOPED_TRACE(testing::Message() << "seed " << seed);
      world<TypeParam> trial(seed, setting.at("--kilobytes") * 1000);
      int sequences = 0;
      do {
        verbs += trial.run_sequence();
      } while (++sequences < 10 && going());
    } while (going());
  };

  std::vector<std::thread> threads;
  for (int i = 0; i < setting.at("--threads"); ++i) threads.emplace_back(work);
#if KEEPIF_WITH_CUDA
  if (on_device<TypeParam> && setting.at("--load") != 0) threads.emplace_back(compete, going);
#endif
  for (std::thread& each : threads) each.join();
  std::printf("%lld verbs on %lld tables\n", verbs.load(), next_seed - setting.at("--seed"));
  EXPECT_GT(verbs, 0);
}

}  // namespace
}  // namespace testing_keepif

int main(int count, char** words) {
  using testing_keepif::setting;
  testing::InitGoogleTest(&count, words);
  for (int i = 1; i < count; i += 2) {
    char* end = nullptr;
    const long long value = i + 1 < count ? std::strtoll(words[i + 1], &end, 10) : -1;
    if (!setting.contains(words[i]) || value < 0 || *end != 0) {
      std::fputs(testing_keepif::usage, stderr);
      return 2;
    }
    setting[words[i]] = value;
  }
  return RUN_ALL_TESTS();
}
