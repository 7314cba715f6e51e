// Building and throwing errors.
#pragma once

#include <sstream>
#include <string>

#include <keepif/detail/failure.hpp>
#include <keepif/error.hpp>

namespace keepif::detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

template <class... Parts>
[[noreturn]] __attribute__((cold, noinline)) void fail(errc code, const Parts&... parts) {
  throw error(code, text(parts...));
}

// "column 3", or just the name if `index` is negative.
inline std::string numbered(const char* name, int index) {
  return index < 0 ? name : text(name, ' ', index);
}

// "the table", "outbox 3" and so on, for a table_id.
std::string table_name(std::int64_t id);

// Throws the error that `found` describes, if any.
void raise_if(const failure& found);

}  // namespace keepif::detail
