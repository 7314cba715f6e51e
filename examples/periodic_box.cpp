// Particles drift around a periodic box that is cut into a slab for each MPI rank, and move to the
// rank that owns them after every step. Its argument is the number of steps.
#include "portable.hpp"

#ifdef __CUDACC__
#include <keepif/mpi.cuh>
#else
#include <keepif/mpi.hpp>
#endif

namespace {

using example::array;

constexpr int per_rank = 20'000;
constexpr int slab_width =
    4096;  // positions are whole numbers, so that they can be checked exactly

ON_BOTH int start(int id) {
  return id / per_rank * slab_width + static_cast<int>(example::hash(id) % slab_width);
}
ON_BOTH int speed(int id) { return static_cast<int>(example::hash(~id) % 161) - 80; }

void simulate(int steps) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int box = ranks * slab_width;

  const std::int64_t capacity = 2 * per_rank;
  const array<int> ids(capacity);
  const array<int> xs(capacity);
  const array<int> vs(capacity);
  const array<std::int64_t> count(std::vector<std::int64_t>{per_rank});
  const keepif::table t(capacity, count.data(), {ids, xs, vs});
  keepif::workspace ws(example::space, t);

  keepif::mpi::settings settings;
  settings.buffer_rows = per_rank / 10;
  settings.neighbours = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
  keepif::mpi::exchanger exchanger(example::space, MPI_COMM_WORLD, t, settings);

  int* id = ids.data();
  int* x = xs.data();
  int* v = vs.data();
  example::for_each(count.data(), [=] ON_BACKEND(std::int64_t i) {
    id[i] = rank * per_rank + static_cast<int>(i);
    x[i] = start(id[i]);
    v[i] = speed(id[i]);
  });

  std::int64_t live = 0;
  for (int step = 0; step < steps; ++step) {
    example::for_each(count.data(),
                      [=] ON_BACKEND(std::int64_t i) { x[i] = (x[i] + v[i] + box) % box; });
    const auto owner = [=] ON_BACKEND(std::int64_t i) { return x[i] / slab_width; };
    live = keepif::mpi::migrate(exchanger, ws, t, owner, example::stream()).size;
  }

  // This rank must hold exactly the particles that end in its slab.
  std::vector<int> found_x(std::size_t{per_rank} * ranks, -1);
  const std::vector<int> final_id = ids.read(live);
  const std::vector<int> final_x = xs.read(live);
  for (std::int64_t i = 0; i < live; ++i) found_x.at(final_id[i]) = final_x[i];
  std::int64_t mine = 0;
  for (int p = 0; p < per_rank * ranks; ++p) {
    const auto end = static_cast<int>((start(p) + std::int64_t{speed(p) + box} * steps) % box);
    if (end / slab_width != rank) continue;
    example::expect(found_x[p] == end, "a particle is lost or misplaced");
    ++mine;
  }
  example::expect(mine == live, "a particle was doubled");
  std::printf("Rank %d holds the right %lld particles.\n", rank, static_cast<long long>(live));
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;  // below MPI_THREAD_FUNNELED, migrate would use one thread
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  const int status = example::run(argc, argv, 500, simulate);
  MPI_Finalize();
  return status;
}
