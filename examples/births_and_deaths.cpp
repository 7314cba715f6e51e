// Particles are born, age and die, from 69,000 live rows of 1,000,000. On the GPU the steps run in
// a CUDA graph, and the host does not look until the end. Its argument is the number of steps.
#include <algorithm>
#include <chrono>

#include "portable.hpp"

namespace {

using example::array;
using id_type = unsigned long long;

constexpr std::int64_t capacity = 1'000'000;
constexpr std::int64_t first_born = 69'000;
constexpr std::int64_t sources = 690;  // each emits one particle a step
constexpr int longest_life = 200;

ON_BOTH int lifetime(id_type id) { return static_cast<int>(example::hash(id) % longest_life) + 1; }
ON_BOTH float speed(id_type id) { return static_cast<float>(id % 16) / 8; }

struct particles {
  id_type* id;
  int* steps_left;
  float* x;
  float* v;

  ON_BOTH void create(std::int64_t row, id_type number) const {
    id[row] = number;
    steps_left[row] = lifetime(number);
    x[row] = 0;
    v[row] = speed(number);
  }
};

// Ids are handed out in order, so each one says when its particle was born and when it dies.
void check(int steps, const std::vector<id_type>& id, const std::vector<float>& x,
           id_type dead_id_sum) {
  const id_type born = first_born + steps * sources;
  const auto age = [&](id_type number) {
    return number < first_born ? steps : steps - static_cast<int>((number - first_born) / sources);
  };
  std::vector<id_type> expected;
  for (id_type number = born - 1; number < born && age(number) < longest_life; --number) {
    if (age(number) < lifetime(number)) expected.push_back(number);
  }
  std::vector<id_type> found = id;
  std::ranges::sort(found, std::greater());
  example::expect(found == expected, "the live particles");

  id_type id_sum = dead_id_sum;
  for (std::size_t i = 0; i < id.size(); ++i) {
    example::expect(x[i] == speed(id[i]) * static_cast<float>(age(id[i])), "a position");
    example::expect(i == 0 || age(id[i]) <= age(id[i - 1]), "the order, oldest first");
    id_sum += id[i];
  }
  example::expect(id_sum == born / 2 * (born - 1), "a particle was lost or doubled");
}

void simulate(int steps) {
  const array<id_type> id(capacity);
  const array<int> steps_left(capacity);
  const array<float> x(capacity);
  const array<float> v(capacity);
  const array<std::int64_t> count(std::vector{first_born});
  const keepif::table t(capacity, count.data(), {id, steps_left, x, v});
  keepif::workspace ws(example::space, t);

  const particles all{id.data(), steps_left.data(), x.data(), v.data()};
  example::for_each(count.data(), [=] ON_BACKEND(std::int64_t row) { all.create(row, row); });

  const array<std::int64_t> source_count(std::vector{sources});
  const array<id_type> emitted(sources);
  const auto give_birth = [all, out = keepif::appender(ws, t),
                           emitted = emitted.data()] ON_BACKEND(std::int64_t source) {
    const std::int64_t row = out.claim();
    if (row >= 0) all.create(row, first_born + emitted[source]++ * sources + source);
  };

  const array<id_type> dead_id_sum(1);
  const auto grow_older = [dead = dead_id_sum.data()] ON_BACKEND(int& left, float& position,
                                                                 float velocity, id_type number) {
    position += velocity;
    if (--left == 0) example::atomic_add(dead, number);
    return left > 0;
  };

  const auto start = std::chrono::steady_clock::now();
  example::repeat(steps, [&] {
    example::for_each(source_count.data(), give_birth);
    keepif::update_and_compact(ws, t, std::tie(steps_left, x, v, id), grow_older,
                               example::stream());
  });
  const std::int64_t live = keepif::size(ws, t, example::stream());
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;

  check(steps, id.read(live), x.read(live), dead_id_sum.read(1)[0]);
  std::printf("%d steps, %.1f us each; %lld particles live, and all accounted for.\n", steps,
              time.count() / steps, static_cast<long long>(live));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 1'000'000, simulate); }
