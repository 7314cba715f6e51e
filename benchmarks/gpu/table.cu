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

// Some rows of one column.
struct column_rows {
  char* data;
  int column;
  int bytes;
  int planes;
  std::int64_t pitch;
  std::int64_t first;
  std::int64_t count;
};

column_rows rows_of(const column_set& set, int c, std::int64_t first, std::int64_t last) {
  return {set.data[c], c, set.bytes[c], set.planes[c], set.pitch, first, last - first};
}

unsigned grid_for(const column_rows& rows) {
  return std::min(blocks_for(rows.count * rows.bytes * rows.planes / 4), 4096U);
}

// Calls body(word, row, index of the word in the row), on words of 4 bytes where the width allows,
// and otherwise of 1. The index runs on through the planes.
template <class Body>
__device__ void for_each_word(const column_rows& rows, Body body) {
  const int per_row = rows.bytes % 4 == 0 ? rows.bytes / 4 : rows.bytes;
  const std::int64_t per_plane = rows.count * per_row;
  for (std::int64_t i = thread_id(); i < per_plane * rows.planes;
       i += std::int64_t{gridDim.x} * block) {
    const std::int64_t plane = i / per_plane;
    const std::int64_t row = rows.first + i % per_plane / per_row;
    const auto w = static_cast<int>(i % per_plane % per_row);
    char* start = rows.data + (plane * rows.pitch + row) * rows.bytes;
    const auto index = static_cast<int>(plane * per_row + w);
    if (rows.bytes % 4 == 0) {
      body(reinterpret_cast<std::uint32_t*>(start)[w], row, index);
    } else {
      body(reinterpret_cast<std::uint8_t*>(start)[w], row, index);
    }
  }
}

__global__ void fill_column(column_rows rows) {
  for_each_word(rows,
                [&](auto& word, std::int64_t row, int w) { word = content(rows.column, row, w); });
}

struct comparison {
  const int* order;  // null: the rows as they were
  bool reversed;
  bool is_key;  // the column holds what redraw wrote
  bool negated;
  rule drops;
  int* wrong;
};

__global__ void compare(column_rows rows, comparison with) {
  for_each_word(rows, [&](auto word, std::int64_t j, int w) {
    const std::int64_t mirrored = 2 * rows.first + rows.count - 1 - j;
    const std::int64_t row = with.order == nullptr ? j : with.order[with.reversed ? mirrored : j];
    const bool top = w == (rows.bytes - 1) / 4;  // the word of a number that holds its sign
    const std::uint32_t sign = with.negated && top ? 1U << 31 : 0;
    const bool right =
        with.is_key ? (word != 0) == (top && with.drops.keeps(row))
                    : word == static_cast<decltype(word)>(content(rows.column, row, w) ^ sign);
    if (!right) *with.wrong = 1;
  });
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
  const shape& form = *job.columns;
  constexpr int padding = 64;  // copy_columns and prepare work in whole vectors
  for (column_set* set : {&columns, &second}) {
    set->count = static_cast<int>(form.widths.size());
    set->pitch = job.capacity;
    for (int c = 0; c < set->count; ++c) {
      const std::int64_t bytes = set->bytes[c] = form.widths[c];
      set->planes[c] = form.planes[c];
      const std::int64_t length =
          (form.planes[c] - 1) * set->pitch + (set == &columns ? job.capacity : job.rows);
      set->data[c] = allocate<char>((length + form.offset) * bytes + padding) + form.offset * bytes;
    }
  }
  if (!form.has_key() || job.by == selector::mask || job.by == selector::heavy)
    mask = allocate<std::uint8_t>(job.capacity);
  key = form.has_key() ? static_cast<void*>(columns.data[0]) : mask;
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
  for (int c = 0; c < columns.count; ++c) {
    const column_rows all = rows_of(columns, c, 0, rows);
    fill_column<<<grid_for(all), block, 0, stream>>>(all);
    const char* end = second.at(c, second.planes[c] - 1, rows);
    ok(cudaMemsetAsync(second.data[c], 0xff, end - second.data[c], stream));
  }
  if (job.by == selector::heavy) ok(cudaMemsetAsync(mask, 0, rows, stream));
  if (job.by == selector::mask) {
    draw<<<std::min(blocks_for(rows), 2048U), block, 0, stream>>>(
        mask, labels, rows, rule(job.drops, job.rows), count, job.rows);
  }
  ok(cudaMemsetAsync(indices, 0xff, job.rows * sizeof(int), stream));
  redraw();
}

bool gpu_table::shows(const outcome& expected, const std::int64_t* host_count) const {
  ok(cudaMemsetAsync(wrong_, 0, sizeof(int), stream));
  const bool keyed = job.columns->has_key() && labels == nullptr && job.action != verb::append;
  const auto check = [&](place where, const int* order, std::int64_t first, std::int64_t last,
                         bool reversed) {
    if (where == place::nowhere) return;
    const int updated = job.action == verb::update ? job.columns->updated_columns() : 0;
    for (int c = 0; c < columns.count; ++c) {
      const column_rows some = rows_of(where == place::table ? columns : second, c, first, last);
      compare<<<grid_for(some), block, 0, stream>>>(
          some, comparison{order, reversed, keyed && c == 0, c < updated, rule(job.drops, job.rows),
                           wrong_});
    }
  };
  if (job.action == verb::append) {
    check(place::second, nullptr, 0, rows, false);
    ok(cudaGetLastError());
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
