// A cloud of charges in one dimension pushes itself apart, and the walls absorb it. The absorbed
// particles are recorded in an outbox that grows when it must, and a map from id to row is kept
// right. Its argument is the number of extra attributes that each particle carries.
#include <algorithm>

#include "portable.hpp"

namespace {

using example::array;

constexpr std::int64_t particle_count = 200'000;
constexpr std::int64_t cells = 128;
constexpr int steps = 150;

ON_BOTH double attribute(int id, int which) { return example::uniform(id * 1000ULL + which); }
ON_BOTH bool inside(double x) { return x >= 0 && x < 1; }

// The columns are chosen at run time.
struct species {
  array<std::int64_t> count{1};
  array<double> x;
  array<double> v;
  array<int> id;
  std::vector<array<double>> extras;
  keepif::table table;

  species(std::int64_t capacity, int extra_count)
      : x(capacity), v(capacity), id(capacity), table(make_table(capacity, extra_count)) {}

 private:
  keepif::table make_table(std::int64_t capacity, int extra_count) {
    std::vector<keepif::column> columns = {x, v, id};
    for (int i = 0; i < extra_count; ++i) columns.emplace_back(extras.emplace_back(capacity));
    return {capacity, count.data(), columns};
  }
};

void load(const species& s, int* row_of_id) {
  example::for_each(s.count.data(),
                    [x = s.x.data(), id = s.id.data(), row_of_id] ON_BACKEND(std::int64_t i) {
                      x[i] = 0.25 + 0.5 * example::uniform(i);
                      id[i] = row_of_id[i] = static_cast<int>(i);
                    });
  for (int which = 0; which < static_cast<int>(s.extras.size()); ++which) {
    example::for_each(s.count.data(),
                      [extra = s.extras[which].data(), which] ON_BACKEND(std::int64_t i) {
                        extra[i] = attribute(static_cast<int>(i), which);
                      });
  }
}

struct grid {
  array<std::int64_t> count{std::vector{cells}};
  array<unsigned long long> charge{cells};
  array<double> field{cells};

  // Deposits the charge, solves for the field, and moves the particles in it.
  void push(const species& s) const {
    unsigned long long* rho = charge.data();
    double* e = field.data();
    double* x = s.x.data();
    double* v = s.v.data();
    example::for_each(count.data(), [=] ON_BACKEND(std::int64_t cell) { rho[cell] = 0; });
    example::for_each(s.count.data(), [=] ON_BACKEND(std::int64_t i) {
      example::atomic_add(rho + static_cast<int>(x[i] * cells), 1);
    });
    example::for_each(count.data(), [=] ON_BACKEND(std::int64_t cell) {
      e[cell] = 0;
      for (int other = 0; other < cells; ++other) {
        const int side = other < cell ? 1 : other > cell ? -1 : 0;
        e[cell] += side * static_cast<double>(rho[other]) / particle_count;
      }
    });
    example::for_each(s.count.data(), [=] ON_BACKEND(std::int64_t i) {
      constexpr double dt = 0.01;
      v[i] += e[static_cast<int>(x[i] * cells)] * dt;
      x[i] += v[i] * dt;
    });
  }
};

// Checks the rows of one table, and counts its ids in `seen`.
void check(const species& s, bool absorbed, const std::vector<int>& row_of_id,
           std::vector<int>& seen) {
  const std::int64_t rows = s.count.read(1)[0];
  const std::vector<int> id = s.id.read(rows);
  const std::vector<double> x = s.x.read(rows);
  for (std::int64_t i = 0; i < rows; ++i) {
    example::expect(inside(x[i]) != absorbed, "a particle is in the wrong table");
    example::expect(row_of_id[id[i]] == (absorbed ? -1 : i), "the map from id to row");
    ++seen[id[i]];
  }
  for (int which = 0; which < static_cast<int>(s.extras.size()); ++which) {
    const std::vector<double> extra = s.extras[which].read(rows);
    for (std::int64_t i = 0; i < rows; ++i) {
      example::expect(extra[i] == attribute(id[i], which), "an attribute left its particle");
    }
  }
}

void simulate(int extra_count) {
  const auto& stream = example::stream();
  const species plasma(particle_count, extra_count);
  species absorbed(1000, extra_count);
  keepif::workspace ws(example::space, plasma.table);
  keepif::set_size(ws, plasma.table, particle_count, stream);

  const array<std::int64_t> id_count(std::vector{particle_count});
  const array<int> row_of_id(particle_count);
  const array<int> new_row(particle_count);
  load(plasma, row_of_id.data());

  const auto absorb = [&] {
    keepif::extract(ws, plasma.table, keepif::keep_if(plasma.x, keepif::between(0.0, 1.0)),
                    absorbed.table, keepif::options().old_to_new(new_row), stream);
    keepif::check(ws, stream);
  };
  const auto remap = [row = row_of_id.data(), to = new_row.data()] ON_BACKEND(std::int64_t id) {
    if (row[id] >= 0) row[id] = to[row[id]];
  };

  const grid mesh;
  for (int step = 0; step < steps; ++step) {
    mesh.push(plasma);
    try {
      absorb();
    } catch (const keepif::error& full) {
      if (full.code() != keepif::errc::overflow) throw;
      // Nothing was changed, so the call can be repeated with a larger outbox.
      const species larger(2 * full.needed(), extra_count);
      keepif::append(ws, larger.table, absorbed.table, stream);
      keepif::check(ws, stream);
      absorbed = larger;
      absorb();
      std::printf("step %d: the outbox grew to %lld rows\n", step,
                  static_cast<long long>(absorbed.table.capacity()));
    }
    example::for_each(id_count.data(), remap);
  }

  std::vector<int> seen(particle_count);
  check(plasma, false, row_of_id.read(particle_count), seen);
  check(absorbed, true, row_of_id.read(particle_count), seen);
  example::expect(seen == std::vector<int>(particle_count, 1), "a particle was lost or doubled");
  const std::int64_t gone = keepif::size(ws, absorbed.table, stream);
  example::expect(gone > 1000, "the cloud did not reach the walls");
  std::printf("%lld of %lld particles were absorbed, and each kept its %d attributes.\n",
              static_cast<long long>(gone), static_cast<long long>(particle_count), extra_count);
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, 5, simulate); }
