// A wavefront path tracer for a slab of fog. After each bounce, partition puts the paths that go on
// at the front and those that have just ended behind them, where they are added to the image. Its
// argument is the number of paths.
#include "portable.hpp"

namespace {

using example::array;

constexpr int most_bounces = 32;

struct path {
  float origin[3];
  float direction[3];
  float colour[3];
  int pixel;
  int bounces_left;
};
static_assert(sizeof(path) == 44);

ON_BOTH path from_camera(int pixel) {
  return {{0, 0, 0}, {0, 0, 1}, {1, 1, 1}, pixel, most_bounces};
}

// Flies on, and scatters in a random direction unless it has left the slab. The distance is a
// power of two, so that the GPU's fused multiply-add rounds as the CPU does.
ON_BOTH void bounce(path& p) {
  const std::uint64_t seed =
      (static_cast<std::uint64_t>(p.pixel) * most_bounces + p.bounces_left) * 4;
  const float distance = 1.0F / static_cast<float>(2U << example::hash(seed) % 3);
  const float albedo[3] = {0.95F, 0.8F, 0.6F};
  for (int k = 0; k < 3; ++k) {
    p.origin[k] += distance * p.direction[k];
    p.direction[k] = 2 * example::uniform(seed + k + 1) - 1;
    p.colour[k] *= albedo[k];
  }
  p.bounces_left = p.origin[2] < 0 || p.origin[2] > 1 ? 0 : p.bounces_left - 1;
}

ON_BOTH float brightness(const path& p) { return p.origin[2] > 1 ? p.colour[1] : -p.colour[2]; }

void render(int pixels) {
  const array<path> queue(pixels);
  const array<float> image(pixels);
  const array<std::int64_t> count(std::vector<std::int64_t>{pixels});
  const array<std::int64_t> ended(1);
  const keepif::table t(pixels, count.data(), {queue});
  keepif::workspace ws(example::space, t, keepif::for_partition);

  path* paths = queue.data();
  const auto trace = [=] ON_BACKEND(std::int64_t i) { bounce(paths[i]); };
  const auto goes_on = [] ON_BACKEND(const path& p) { return p.bounces_left > 0; };
  const auto splat = [=, live = count.data(), out = image.data()] ON_BACKEND(std::int64_t i) {
    const path& p = paths[*live + i];
    out[p.pixel] += brightness(p);
  };

  example::for_each(count.data(), [=] ON_BACKEND(std::int64_t i) {
    paths[i] = from_camera(static_cast<int>(i));
  });
  example::repeat(most_bounces, [&] {
    example::for_each(count.data(), trace);
    keepif::partition(ws, t, keepif::keep_if(queue, goes_on), ended.data(), example::stream());
    example::for_each(ended.data(), splat);
  });
  example::expect(keepif::size(ws, t, example::stream()) == 0, "a path has not ended");

  const std::vector<float> found = image.read(pixels);
  int through = 0;
  for (int pixel = 0; pixel < pixels; ++pixel) {
    path p = from_camera(pixel);
    while (p.bounces_left > 0) bounce(p);
    example::expect(found[pixel] == brightness(p), "a pixel");
    through += found[pixel] > 0 ? 1 : 0;
  }
  std::printf("%d of %d paths crossed the slab; the image equals that of one path at a time.\n",
              through, pixels);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 640'000, render); }
