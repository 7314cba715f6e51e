#pragma once

#include <cstdint>

#include <keepif/detail/append_target.hpp>
#include <keepif/detail/call.hpp>

namespace keepif {

namespace detail {
KEEPIF_API append_target make_append_target(const call& c);
}

/// Lets your own kernel, your own threads on the host, or a verb's callable add rows to a table in
/// no fixed order. Pass it by value. It is valid as long as the workspace and the table's count
/// are.
class appender {
 public:
  template <class Space>
  appender(workspace<Space>& ws, const table& t)
      : target_(detail::make_append_target(detail::make_call(ws, t.view(), {}))) {}

  /// Adds a row and returns its index, for you to fill in. If the table is full it returns -1, and
  /// the next `size` or `check` throws an error that gives the capacity needed.
  [[nodiscard]] KEEPIF_HOST_DEVICE std::int64_t claim() const {
    return target_.table.count.bytes == 8 ? target_.claim<unsigned long long>()
                                          : target_.claim<unsigned>();
  }

 private:
  detail::append_target target_;
};

}  // namespace keepif
