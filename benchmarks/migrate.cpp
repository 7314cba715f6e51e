// Times mpi::migrate beside the usual way: sort by destination, then an MPI_Alltoallv for each
// column. Eight 4-byte columns; 1% of the rows leave for the two neighbours. Its argument is the
// rows a rank.
#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <numeric>
#include <vector>

#include "../examples/portable.hpp"

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#include <keepif/mpi.cuh>
#else
#include <keepif/mpi.hpp>
#endif

namespace {

using example::array;

constexpr int columns = 8;
int rank = 0;
int ranks = 0;

struct addresses {
  unsigned* of[columns];
};

struct particles {
  std::int64_t capacity;
  array<unsigned> memory;
  addresses data{};
  array<std::int64_t> count;
  array<int> destination;

  explicit particles(int rows)
      : capacity(rows + rows / 8 + 1024),
        memory(capacity * columns),
        count(std::vector<std::int64_t>{rows}),
        destination(capacity) {
    for (int c = 0; c < columns; ++c) data.of[c] = memory.data() + c * capacity;
  }

  void fill() const {
    example::for_each(count.data(),
                      [to = data, first = rank * capacity] ON_BACKEND(std::int64_t i) {
                        for (int c = 0; c < columns; ++c)
                          to.of[c][i] = static_cast<unsigned>(first + i) * (c + 1);
                      });
  }

  void draw(std::uint64_t step) const {
    example::for_each(count.data(), [step, id = data.of[0], to = destination.data(), own = rank,
                                     all = ranks] ON_BACKEND(std::int64_t i) {
      const std::uint32_t lot = example::hash(step << 32 | id[i]) % 200;
      to[i] = lot > 1 ? own : (own + (lot == 0 ? 1 : all - 1)) % all;
    });
  }

  // It does not depend on the order of the rows.
  [[nodiscard]] std::uint64_t checksum() const {
    const std::vector<unsigned> all = memory.read(memory.size());
    const std::int64_t rows = count.read(1)[0];
    std::uint64_t sum = rows;
    for (std::int64_t i = 0; i < rows; ++i) {
      for (int c = 0; c < columns; ++c) {
        sum += example::hash(std::uint64_t{all[i]} << 32 | all[c * capacity + i]);
      }
    }
    return sum;
  }
};

// At its best: a counting or one-pass radix sort, one gather for all columns, two sets of arrays
// that swap, and only the rows that leave staged and sent.
class sort_and_send {
 public:
  explicit sort_and_send(int rows)
      : p_(rows),
        spare_(rows),
        order_(p_.capacity),
        sorted_(p_.capacity),
        numbers_(p_.capacity),
        starts_(ranks + 1),
        rows_(rows) {
    std::vector<int> numbers(p_.capacity);
    for (int next = 0; auto& number : numbers) number = next++;
    numbers_ = array<int>(numbers);
  }

  [[nodiscard]] const particles& table() const { return p_; }

  void migrate() {
    const std::vector<int> first = sort();
    // The rows that stay go to the front, and the others follow by destination.
    const int before = first[rank];
    const int staying = first[rank + 1] - before;
    gather(before, staying);
    std::swap(p_.data, spare_.data);
    std::swap(p_.memory, spare_.memory);

    std::vector<int> out(ranks);
    std::vector<int> in(ranks);
    std::vector<int> out_at(ranks);
    std::vector<int> in_at(ranks);
    for (int r = 0; r < ranks; ++r) out[r] = r == rank ? 0 : first[r + 1] - first[r];
    MPI_Alltoall(out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::exclusive_scan(out.begin(), out.end(), out_at.begin(), 0);
    std::exclusive_scan(in.begin(), in.end(), in_at.begin(), 0);
    const int sent = out_at.back() + out.back();
    const int received = in_at.back() + in.back();
    copy_columns(outgoing_, sent, p_.data.of[0] + staying, p_.capacity, sent);
    for (int c = 0; c < columns; ++c) {
      MPI_Alltoallv(outgoing_ + c * sent, out.data(), out_at.data(), MPI_UNSIGNED,
                    incoming_ + c * received, in.data(), in_at.data(), MPI_UNSIGNED,
                    MPI_COMM_WORLD);
    }
    copy_columns(p_.data.of[0] + staying, p_.capacity, incoming_, received, received);
    rows_ = staying + received;
    example::copy(p_.count.data(), &rows_, sizeof rows_);
  }

#ifdef __CUDACC__
  void gather(int before, int staying) const {
    example::for_each(p_.count.data(), [before, staying, from = p_.data, to = spare_.data,
                                        order = order_.data()] __device__(std::int64_t i) {
      const std::int64_t row = order[i < staying            ? i + before
                                     : i < staying + before ? i - staying
                                                            : i];
      unsigned values[columns];
      for (int c = 0; c < columns; ++c) values[c] = from.of[c][row];
      for (int c = 0; c < columns; ++c) to.of[c][i] = values[c];
    });
  }

  // Returns where each rank's rows start in the order.
  std::vector<int> sort() {
    std::size_t bytes = scratch_.size();
    example::ok(cub::DeviceRadixSort::SortPairs(
        scratch_.data(), bytes, p_.destination.data(), sorted_.data(), numbers_.data(),
        order_.data(), static_cast<int>(rows_), 0, std::bit_width(std::max(ranks - 1U, 1U)),
        example::stream()));
    example::for_each(p_.count.data(), [to = sorted_.data(), starts = starts_.data(), rows = rows_,
                                        all = ranks] __device__(std::int64_t i) {
      for (int r = i == 0 ? 0 : to[i - 1] + 1; r <= to[i]; ++r) starts[r] = static_cast<int>(i);
      for (int r = to[i] + 1; i == rows - 1 && r <= all; ++r) starts[r] = static_cast<int>(rows);
    });
    return starts_.read(ranks + 1);
  }

 private:
  static void copy_columns(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                           int rows) {
    if (rows == 0) return;
    example::ok(cudaMemcpy2DAsync(to, to_pitch * 4, from, from_pitch * 4, std::size_t{4} * rows,
                                  columns, cudaMemcpyDefault, example::stream()));
    example::ok(cudaStreamSynchronize(example::stream()));
  }

  static std::shared_ptr<void> stage(std::size_t bytes) {
    void* memory = nullptr;
    example::ok(cudaMallocHost(&memory, bytes));
    return {memory, cudaFreeHost};
  }
#else
 private:
  void gather(int before, int staying) const {
    int* order = order_.data();
    std::rotate(order, order + before, order + before + staying);
    for (int c = 0; c < columns; ++c) {
      std::transform(order, order + rows_, spare_.data.of[c],
                     [from = p_.data.of[c]](int row) { return from[row]; });
    }
  }

  std::vector<int> sort() {
    const int* to = p_.destination.data();
    std::vector<int> first(ranks + 1);
    // Counting the rows that stay in a register avoids a chain of dependent stores.
    for (std::int64_t i = 0; i < rows_; ++i) {
      if (to[i] != rank) ++first[to[i]];
    }
    first[rank] = static_cast<int>(rows_) - std::accumulate(first.begin(), first.end(), 0);
    std::exclusive_scan(first.begin(), first.end(), first.begin(), 0);
    std::vector<int> next = first;
    int* order = order_.data();
    int own = first[rank];
    for (int i = 0, me = rank; i < rows_; ++i) order[to[i] == me ? own++ : next[to[i]]++] = i;
    return first;
  }

  static void copy_columns(unsigned* to, std::size_t to_pitch, const unsigned* from,
                           std::size_t from_pitch, int rows) {
    for (int c = 0; c < columns; ++c) std::copy_n(from + c * from_pitch, rows, to + c * to_pitch);
  }

  static std::shared_ptr<void> stage(std::size_t bytes) { return example::allocate(bytes); }
#endif

  particles p_;
  particles spare_;
  array<int> order_;
  array<int> sorted_;
  array<int> numbers_;
  array<int> starts_;
  array<char> scratch_ = array<char>(p_.capacity * 10 + (1 << 20));
  std::int64_t rows_;
  std::shared_ptr<void> staging_ = stage(p_.capacity * columns);  // an eighth of the rows, each way
  unsigned* outgoing_ = static_cast<unsigned*>(staging_.get());
  unsigned* incoming_ = outgoing_ + p_.capacity;
};

// The median over the steps of the slowest rank's time.
template <class Migrate>
double median_us(const particles& p, Migrate migrate) {
  std::array<double, 31> times{};
  p.fill();
  for (std::size_t step = 0; step < times.size(); ++step) {
    p.draw(step);
    static_cast<void>(p.count.read(1));  // waits
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    migrate();
    times[step] = (MPI_Wtime() - start) * 1e6;
  }
  MPI_Allreduce(MPI_IN_PLACE, times.data(), times.size(), MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void compare(int rows) {
  const particles p(rows);
  const keepif::table t(p.capacity, p.count.data(),
                        {keepif::column::planes(p.memory, columns, p.capacity)});
  keepif::workspace ws(example::space, t);
  keepif::mpi::exchanger exchanger(example::space, MPI_COMM_WORLD, t, {p.capacity / 32});
  const double ours = median_us(p, [&] {
    keepif::mpi::migrate(exchanger, ws, t, p.destination, example::stream());
    static_cast<void>(p.count.read(1));  // waits for the arrivals to be appended
  });
  sort_and_send rival(rows);
  const double theirs = median_us(rival.table(), [&] { rival.migrate(); });
  example::expect(p.checksum() == rival.table().checksum(), "the two ways disagree");
  if (rank == 0) {
    std::printf(
        "%d ranks of %d rows: keepif %.0f us, sort and send %.0f us, %.2fx (target 2x: %s)\n",
        ranks, rows, ours, theirs, theirs / ours, theirs >= 2 * ours ? "met" : "MISSED");
  }
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int status = example::run(argc, argv, 1'000'000, compare);
  MPI_Finalize();
  return status;
}
