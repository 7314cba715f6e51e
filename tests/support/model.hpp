// A table of random bytes, with a copy on the host that says what each byte must be.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include <keepif/table.hpp>

namespace testing_keepif {

using rows = std::vector<std::int64_t>;

struct column_spec {
  int bytes;
  int offset = 0;  // from an aligned address, in bytes
  int planes = 1;
};

struct table_spec {
  std::vector<column_spec> columns;
  std::int64_t capacity;
  std::int64_t count;
  int count_bytes = 8;
  int guard_bytes = 256;  // around each column; 0 leaves the watch to a sanitizer
};

// An empty table of at most `max_bytes`. Columns after the first few have random widths.
table_spec random_spec(const std::vector<int>& first_widths, std::int64_t max_bytes,
                       std::mt19937_64& random);

class model_table {
 public:
  model_table(bool gpu, table_spec spec, std::uint64_t seed = 1);

  [[nodiscard]] const keepif::table& table() const { return *table_; }
  [[nodiscard]] const table_spec& spec() const { return spec_; }
  [[nodiscard]] std::int64_t count() const { return spec_.count; }
  template <class T>
  [[nodiscard]] T* column(int number) const {
    return reinterpret_cast<T*>(static_cast<char*>(buffers_[number].memory.get()) + start(number));
  }

  // These change the real table and the copy.
  void set_count(std::int64_t count);
  template <class T>
  void set_column(int number, const std::vector<T>& values) {
    set_bytes(number, values.data(), values.size() * sizeof(T));
  }

  // These change only the copy.
  template <class T>
  T* expected(int number) {
    return reinterpret_cast<T*>(buffers_[number].image.data() + start(number));
  }
  // New row j must be old row order[j]. Rows from there to the old count may hold anything.
  void expect_rows(const rows& order, std::int64_t new_count);
  void expect_appended(const model_table& source, const rows& which);
  // The table must hold those rows of `source`. Rows from there to `reach` may hold anything.
  void expect_only(const model_table& source, const rows& which, std::int64_t reach);

  // Compares the count and every byte, guards included.
  [[nodiscard]] testing::AssertionResult matches();

 private:
  struct buffer {
    std::shared_ptr<void> memory;
    std::vector<char> image;
  };

  [[nodiscard]] std::int64_t pitch() const {
    return spec_.capacity + (spec_.guard_bytes > 0 ? 3 : 0);
  }
  [[nodiscard]] std::int64_t start(int column, int plane = 0, std::int64_t row = 0) const;
  void set_bytes(int number, const void* values, std::size_t bytes);
  void copy_rows(const model_table& source, const rows& which, std::int64_t to);

  bool gpu_;
  table_spec spec_;
  std::vector<buffer> buffers_;
  std::shared_ptr<void> count_;
  std::shared_ptr<keepif::table> table_;
  std::int64_t unspecified_from_ = 0;
  std::int64_t unspecified_to_ = 0;
};

// The reference: std::stable_partition of the row indices.
struct decided {
  rows kept;
  rows dropped;

  decided(const std::vector<std::uint8_t>& keep, std::int64_t count);
  [[nodiscard]] std::int64_t new_count() const { return static_cast<std::int64_t>(kept.size()); }
  [[nodiscard]] rows partitioned() const;
  [[nodiscard]] rows unordered() const;
};

// Keep flags with a random drop rate: scattered, in runs, or only in part of the table.
std::vector<std::uint8_t> random_flags(std::int64_t size, std::mt19937_64& random);

}  // namespace testing_keepif
