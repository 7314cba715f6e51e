// Fills the tables and checks the results, against an order that Thrust works out.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>

#include <algorithm>

#include "table.cuh"

namespace bench {

namespace {

struct has_label {
  rule drops;
  int label;
  bool by_outbox;

  __device__ bool operator()(int row) const {
    return (by_outbox ? drops.label(row) : drops.keeps(row) ? -1 : 0) == label;
  }
};

template <class Key>
__global__ void draw(Key* keys, int* labels, int rows, rule drops, std::int64_t* count,
                     std::int64_t live) {
  if (thread_id() <= split_outboxes) count[thread_id()] = thread_id() == 0 ? live : 0;
  for (std::int64_t i = thread_id(); i < rows; i += std::int64_t{gridDim.x} * block) {
    if (labels != nullptr) {
      labels[i] = drops.label(i);
    } else {
      keys[i] = drops.keeps(i) ? 1 : 0;
    }
  }
}

// Rows are read and written in words of 4 bytes where they can be, and otherwise of 1.
template <class Body>
__device__ void for_each_word(char* column, int bytes, std::int64_t row, Body body) {
  if (bytes % 4 == 0) {
    for (int w = 0; w < bytes / 4; ++w)
      body(reinterpret_cast<std::uint32_t*>(column + row * bytes)[w], w);
  } else {
    for (int w = 0; w < bytes; ++w)
      body(reinterpret_cast<std::uint8_t*>(column + row * bytes)[w], w);
  }
}

__global__ void fill_columns(const __grid_constant__ column_set columns, int rows) {
  const int c = static_cast<int>(blockIdx.y);
  if (thread_id() >= rows) return;
  for_each_word(columns.data[c], columns.bytes[c], thread_id(),
                [&](auto& word, int w) { word = content(c, thread_id(), w); });
}

struct comparison {
  const int* order;  // null: the rows as they were
  std::int64_t first;
  std::int64_t last;
  bool reversed;
  bool keyed;  // column 0 holds what redraw wrote
  bool negated;
  rule drops;
  int* wrong;
};

__global__ void compare(const __grid_constant__ column_set columns, comparison with) {
  const std::int64_t j = with.first + thread_id();
  if (j >= with.last) return;
  const std::int64_t row =
      with.order == nullptr ? j : with.order[with.reversed ? with.last - 1 - thread_id() : j];
  const int c = static_cast<int>(blockIdx.y);
  const int bytes = columns.bytes[c];
  bool any_bit = false;
  for_each_word(columns.data[c], bytes, j, [&](auto word, int w) {
    const std::uint32_t sign = with.negated && w == bytes / 4 - 1 ? 1U << 31 : 0;
    any_bit = any_bit || word != 0;
    if ((!with.keyed || c != 0) && word != static_cast<decltype(word)>(content(c, row, w) ^ sign))
      *with.wrong = 1;
  });
  if (with.keyed && c == 0 && any_bit != with.drops.keeps(row)) *with.wrong = 1;
}

__global__ void compare_indices(const int* found, const int* order, std::int64_t rows, int* wrong) {
  if (thread_id() < rows && found[thread_id()] != order[thread_id()]) *wrong = 1;
}

// `order` has the kept rows and then the dropped ones, so the holes lead its second part.
__global__ void fill_reference(int* unordered, const int* order, std::int64_t kept,
                               std::int64_t holes) {
  const std::int64_t j = thread_id();
  if (j >= kept) return;
  const std::int64_t filler = j - (kept - holes);
  unordered[filler < 0 ? order[j] : order[kept + filler]] = order[j];
}

template <class T>
T fetch(const T* address, cudaStream_t stream) {
  T value{};
  ok(cudaMemcpyAsync(&value, address, sizeof value, cudaMemcpyDeviceToHost, stream));
  ok(cudaStreamSynchronize(stream));
  return value;
}

cudaStream_t shared_stream() {
  static cudaStream_t stream = [] {
    cudaStream_t made{};
    ok(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    return made;
  }();
  return stream;
}

}  // namespace

gpu_table::gpu_table(const cell& what)
    : job(what),
      rows(static_cast<int>(what.rows)),
      stream(shared_stream()),
      labels(what.action == verb::split ? allocate<int>(what.capacity) : nullptr),
      indices(allocate<int>(what.capacity)),
      count(allocate<std::int64_t>(split_outboxes + 1)),
      counts(count + 1) {
  for (column_set* set : {&columns, &second}) {
    for (const int bytes : job.columns->widths) {
      const std::int64_t capacity = (set == &columns ? job.capacity : job.rows) + 16;
      set->data[set->count] =
          allocate<char>(capacity * bytes) + std::int64_t{job.columns->offset} * bytes;
      set->bytes[set->count++] = bytes;
    }
  }
  key = job.columns->has_key() ? columns.data[0] : allocate<char>(job.capacity);
  wrong_ = allocate<int>(1);
  make_reference();
  fill();
}

void* gpu_table::allocate_bytes(std::size_t bytes) {
  void* memory = nullptr;
  ok(cudaMalloc(&memory, bytes + 1));
  memory_.emplace_back(memory, cudaFree);
  return memory;
}

void gpu_table::make_reference() {
  const auto policy = thrust::cuda::par.on(stream);
  const thrust::counting_iterator<int> all(0);
  const rule drops(job.drops, job.rows);
  const bool by_outbox = job.action == verb::split;
  order_ = allocate<int>(rows);
  int* end = order_;
  for (int label = -1; label < split_outboxes; ++label) {
    if (label < 1 || by_outbox)
      end = thrust::copy_if(policy, all, all + rows, end, has_label{drops, label, by_outbox});
    outbox_first[label + 1] = end - order_;
  }
  kept = outbox_first[0];
  while (prefix < rows && drops.keeps(prefix)) ++prefix;
  holes =
      order_ + kept - thrust::lower_bound(policy, order_, order_ + kept, static_cast<int>(kept));
  if (job.action == verb::unordered) {
    unordered_ = allocate<int>(kept);
    fill_reference<<<blocks_for(kept), block, 0, stream>>>(unordered_, order_, kept, holes);
  }
}

void gpu_table::redraw() const {
  const bool appends = job.action == verb::append;
  const int drawn = appends ? 0 : rows;
  with_key_type(*job.columns, [&](auto type) {
    draw<<<std::min(blocks_for(drawn), 2048U), block, 0, stream>>>(
        static_cast<decltype(type)*>(key), labels, drawn, rule(job.drops, job.rows), count,
        job.rows);
  });
}

void gpu_table::fill() const {
  fill_columns<<<dim3(blocks_for(rows), columns.count), block, 0, stream>>>(columns, rows);
  for (int c = 0; c < second.count; ++c)
    ok(cudaMemsetAsync(second.data[c], 0xff, job.rows * second.bytes[c], stream));
  ok(cudaMemsetAsync(indices, 0xff, job.rows * sizeof(int), stream));
  redraw();
}

bool gpu_table::shows(const outcome& expected, const std::int64_t* host_count) const {
  ok(cudaMemsetAsync(wrong_, 0, sizeof(int), stream));
  const bool keyed = job.columns->has_key() && labels == nullptr && job.action != verb::append;
  const auto check = [&](place where, const int* order, std::int64_t first, std::int64_t last,
                         bool reversed) {
    if (where == place::nowhere) return;
    compare<<<dim3(blocks_for(last - first), columns.count), block, 0, stream>>>(
        where == place::table ? columns : second,
        {order, first, last, reversed, keyed, job.action == verb::update, rule(job.drops, job.rows),
         wrong_});
  };
  if (job.action == verb::append) {
    check(place::second, nullptr, 0, rows, false);
    return fetch(wrong_, stream) == 0;
  }
  if (job.action == verb::indices) {
    compare_indices<<<blocks_for(kept), block, 0, stream>>>(indices, order_, kept, wrong_);
  } else {
    check(expected.kept, expected.unordered ? unordered_ : order_, 0, kept, false);
    check(expected.dropped, order_, kept, rows, expected.dropped_reversed);
  }
  ok(cudaGetLastError());
  return fetch(wrong_, stream) == 0 &&
         (host_count != nullptr ? *host_count : fetch(count, stream)) == kept;
}

}  // namespace bench
