// What the CPU's rivals are built from: loops on threads, and copies of a row of any width.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>

#include "../row_types.hpp"
#include "table.hpp"

namespace bench {

// Calls body(i) for each i below `count`. One thread pays nothing for OpenMP.
inline void on_threads(int threads, std::int64_t count,
                       const std::function<void(std::int64_t)>& body) {
  if (threads == 1 || count == 1) {
    for (std::int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  const std::int64_t chunk = count / (8 * threads) + 1;
  if (count <= threads) {
    // A part goes to the same thread in every loop, and so stays in that thread's cache.
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (std::int64_t i = 0; i < count; ++i) body(i);
  } else {
#pragma omp parallel for num_threads(threads) schedule(dynamic, chunk)
    for (std::int64_t i = 0; i < count; ++i) body(i);
  }
}

struct part {
  int index;
  std::int64_t first;
  std::int64_t last;
};

// Gives each thread an equal part of `count` items.
template <class Body>
void in_parts(int threads, std::int64_t count, Body body) {
  if (threads == 1) return body(part{0, 0, count});
  on_threads(threads, threads, [&](std::int64_t i) {
    body(part{static_cast<int>(i), count * i / threads, count * (i + 1) / threads});
  });
}

// Each of these copies a row, perhaps onto itself.
template <class T>
struct typed_rows {
  static constexpr std::int64_t bytes = sizeof(T);
  static void copy(char* to, const char* from) {
    *reinterpret_cast<T*>(to) = *reinterpret_cast<const T*>(from);
  }
};

// Two pieces that overlap, which is how a compiler copies a struct of an odd size.
template <int Piece>
struct odd_rows {
  std::int64_t bytes;
  void copy(char* to, const char* from) const {
    using piece[[gnu::vector_size(Piece < 16 ? Piece : 16)]] = char;
    const auto copy_piece = [&](std::int64_t at) {
      piece value;
      std::memcpy(&value, from + at, sizeof value);
      std::memcpy(to + at, &value, sizeof value);
    };
    for (int at = 0; at < Piece; at += sizeof(piece)) copy_piece(at);
    for (int at = 0; at < Piece; at += sizeof(piece)) copy_piece(bytes - Piece + at);
  }
};

struct long_rows {
  std::int64_t bytes;
  void copy(char* to, const char* from) const { std::memmove(to, from, bytes); }
};

template <class Body>
void with_rows(int bytes, Body body) {
  if (with_row_type(bytes, [&](auto type) { body(typed_rows<decltype(type)>{}); })) return;
  if (bytes <= 8) return body(odd_rows<4>{bytes});
  if (bytes <= 16) return body(odd_rows<8>{bytes});
  if (bytes <= 32) return body(odd_rows<16>{bytes});
  if (bytes <= 64) return body(odd_rows<32>{bytes});
  body(long_rows{bytes});
}

// Room for rows on their way back into the table. Planes on different threads each need their own.
class plane_buffers {
 public:
  plane_buffers(const cpu_table& t, bool shared) {
    std::int64_t size = 0;
    for (const plane& each : t.planes) {
      starts_.push_back(shared ? 0 : size);
      size = std::max<std::int64_t>(size, starts_.back() + t.job.rows * each.bytes / 16 + 1);
    }
    memory_.resize(size);
  }

  char* of(std::int64_t p) { return reinterpret_cast<char*>(&memory_[starts_[p]]); }
  [[nodiscard]] std::int64_t bytes() const { return std::ssize(memory_) * 16; }

 private:
  std::vector<std::int64_t> starts_;
  std::vector<quad> memory_;
};

// In a cell with threads, rivals are also tried on one, under a name of their own.
inline std::string rival_name(const std::string& name, const cell& job, int threads) {
  return threads < job.threads ? name + ", one thread" : name;
}

}  // namespace bench
