// Rivals that make one library call a column.
#include <cub/device/device_select.cuh>

#include <algorithm>

#include "table.cuh"

namespace bench {

namespace {

using steps = std::vector<std::function<void()>>;

// Selects each column by flags, in place or into the second buffer from row `first`.
void add_selects(steps& all, gpu_table& t, std::int64_t& scratch, bool kept, place to,
                 std::int64_t first) {
  // A separate byte mask can serve as the flags.
  auto* flags = static_cast<std::uint8_t*>(t.key);
  if (t.job.columns->has_key() || !kept) {
    flags = t.allocate<std::uint8_t>(t.rows);
    scratch += t.rows;
    all.emplace_back([&t, flags, kept] { mark_rows(t, flags, kept); });
  }
  std::int64_t most = 0;  // the calls could share their scratch
  for (int c = 0; c < t.columns.count; ++c) {
    with_row_type(t.columns.bytes[c], [&](auto type) {
      auto* in = reinterpret_cast<decltype(type)*>(t.columns.data[c]);
      auto* out = reinterpret_cast<decltype(type)*>(t.second.data[c]) + first;
      std::int64_t bytes = 0;
      all.emplace_back(with_scratch(t, bytes, [=, &t](void* memory, std::size_t& size) {
        return to == place::table
                   ? cub::DeviceSelect::Flagged(memory, size, in, flags, t.count, t.rows, t.stream)
                   : cub::DeviceSelect::Flagged(memory, size, in, flags, out, t.count, t.rows,
                                                t.stream);
      }));
      most = std::max(most, bytes);
    });
  }
  scratch += most;
}

}  // namespace

void add_column_rivals(method_list& methods, gpu_table& t) {
  const auto add = [&](const char* name, role kind, std::int64_t scratch, const steps& all,
                       outcome result) {
    methods.push_back({name, kind, scratch,
                       [all] {
                         for (const auto& step : all) step();
                       },
                       result});
  };
  const verb action = t.job.action;
  steps all;
  std::int64_t scratch = 0;
  if (action == verb::append) {
    for (int c = 0; c < t.columns.count; ++c) {
      all.emplace_back([&t, c] {
        ok(cudaMemcpyAsync(t.second.data[c], t.columns.data[c], t.job.rows * t.columns.bytes[c],
                           cudaMemcpyDeviceToDevice, t.stream));
      });
    }
    return add("cudaMemcpyAsync a column, counts known", role::stock, 0, all, {});
  }
  if (action == verb::partition || action == verb::split || action == verb::indices) return;

  if (action == verb::update) all.emplace_back([&t] { update_rows(t); });
  if (action == verb::extract) add_selects(all, t, scratch, false, place::second, t.kept);
  add_selects(all, t, scratch, true, place::table, 0);
  add("cub select a column", role::stock, scratch, all,
      {place::table, action == verb::extract ? place::second : place::nowhere});

  if (action == verb::compact && !t.job.columns->has_key()) {
    all.clear();
    scratch = t.table_bytes();
    add_selects(all, t, scratch, true, place::second, 0);
    add("cub select, second buffer", role::rival, scratch, all, {place::second});
  }
}

}  // namespace bench
