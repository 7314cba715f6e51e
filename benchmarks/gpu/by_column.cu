// Rivals that make one library call a column.
#include <cub/device/device_select.cuh>

#include <algorithm>
#include <functional>
#include <vector>

#include "table.cuh"

namespace bench {

namespace {

using call_list = std::vector<std::function<void()>>;

constexpr const char* select_a_column = "cub select a column";

// Selects each column by flags, in place or into the second buffer from row `first`.
void add_selects(call_list& all, gpu_table& t, std::int64_t& scratch, bool kept, place to,
                 std::int64_t first) {
  std::uint8_t* flags = t.mask;
  if (flags == nullptr || !kept) {
    flags = t.allocate<std::uint8_t>(t.rows);
    scratch += t.rows;
    all.emplace_back([&t, flags, kept] { mark_rows(t, flags, kept); });
  }
  std::int64_t most = 0;  // the calls could share their scratch
  for (int c = 0; c < t.columns.count; ++c) {
    for (int plane = 0; plane < t.columns.planes[c]; ++plane) {
      with_row_type(t.columns.bytes[c], [&](auto type) {
        auto* in = reinterpret_cast<decltype(type)*>(t.columns.at(c, plane, 0));
        auto* out = reinterpret_cast<decltype(type)*>(t.second.at(c, plane, first));
        std::int64_t bytes = 0;
        all.emplace_back(with_scratch(t, bytes, [=, &t](void* memory, std::size_t& size) {
          return to == place::table ? cub::DeviceSelect::Flagged(memory, size, in, flags, t.count,
                                                                 t.rows, t.stream)
                                    : cub::DeviceSelect::Flagged(memory, size, in, flags, out,
                                                                 t.count, t.rows, t.stream);
        }));
        most = std::max(most, bytes);
      });
    }
  }
  scratch += most;
}

// Copies the rows from `first` on to the same place in `to`.
void copy_each_column(const gpu_table& t, const column_set& from, const column_set& to,
                      std::int64_t first) {
  const std::int64_t rows = t.rows - first;
  for (int c = 0; c < from.count && rows > 0; ++c) {
    const std::int64_t pitch = from.pitch * from.bytes[c];
    const std::int64_t bytes = rows * from.bytes[c];
    if (from.planes[c] == 1 || bytes == pitch) {
      ok(cudaMemcpyAsync(to.at(c, 0, first), from.at(c, 0, first), bytes * from.planes[c],
                         cudaMemcpyDeviceToDevice, t.stream));
    } else {
      ok(cudaMemcpy2DAsync(to.at(c, 0, first), pitch, from.at(c, 0, first), pitch, bytes,
                           from.planes[c], cudaMemcpyDeviceToDevice, t.stream));
    }
  }
}

}  // namespace

void add_column_rivals(method_list& methods, gpu_table& t) {
  const verb action = t.job.action;
  if (action == verb::split || action == verb::indices) return;
  if (action == verb::append) {
    methods.push_back({"cudaMemcpyAsync a column, counts known", role::stock, 0,
                       [&t] { copy_each_column(t, t.columns, t.second, 0); }});
    methods.push_back({"one copy kernel, counts known", role::rival, 0,
                       [&t] { copy_columns(t, t.columns, t.second, t.rows); }});
    return;
  }
  const auto has_type = [](int bytes) { return with_row_type(bytes, [](auto /*type*/) {}); };
  if (!std::ranges::all_of(t.job.columns->widths, has_type))
    return add_unbuilt(methods, select_a_column, "it is not compiled for every width");
  if (t.job.columns->all_planes() > 2 * max_columns)
    return add_unbuilt(methods, select_a_column, "it would make a call for each of many planes");

  call_list all;
  std::int64_t scratch = 0;
  const auto add = [&](const char* name, role kind, outcome result) {
    methods.push_back({name, kind, scratch,
                       [all] {
                         for (const auto& step : all) step();
                       },
                       result});
  };
  outcome result;
  if (!t.job.only_keeps()) {
    add_selects(all, t, scratch, false, place::second, t.kept);
    result.dropped = place::second;
  }
  add_selects(all, t, scratch, true, place::table, 0);
  if (action == verb::partition) {
    all.emplace_back([&t] { copy_each_column(t, t.second, t.columns, t.kept); });
    scratch += (t.rows - t.kept) * t.job.columns->row_bytes();
    result.dropped = place::table;
  }
  add(select_a_column, role::stock, result);

  if (action == verb::compact && t.mask != nullptr) {
    all.clear();
    scratch = t.table_bytes();
    add_selects(all, t, scratch, true, place::second, 0);
    add("cub select a column, second buffer", role::rival, {place::second});
  }
}

}  // namespace bench
