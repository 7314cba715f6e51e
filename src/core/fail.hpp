// Building and throwing errors.
#pragma once

#include <format>
#include <string>
#include <string_view>

#include <keepif/detail/failure.hpp>
#include <keepif/error.hpp>

namespace keepif::detail {

KEEPIF_API std::string format_text(std::string_view pattern, std::format_args values);

// std::format, with its machinery compiled once and not in every file.
template <class... Values>
std::string text(std::format_string<const Values&...> pattern, const Values&... values) {
  return format_text(pattern.get(), std::make_format_args(values...));
}

[[noreturn, gnu::cold]] inline void fail(const diagnosis& parts) { throw error(parts); }

// For an error that names no column and no size, and reads the same in every language.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(errc code,
                                                 std::format_string<const Values&...> message,
                                                 const Values&... values) {
  throw error(code, text(message, values...));
}

// "the table", "outbox 3" and so on, for a table_id.
std::string table_name(std::int64_t id);

// Throws unless a layout version from the caller's headers is the library's.
inline void check_layout(std::uint64_t theirs, std::uint64_t ours) {
  if (theirs == ours) return;
  fail(errc::invalid_argument,
       "this call was compiled with the headers of another keepif than the library that it runs "
       "with; rebuild it with that library's headers");
}

// Throws the error that `found` describes, if any.
KEEPIF_API void raise_if(const failure& found);

}  // namespace keepif::detail
