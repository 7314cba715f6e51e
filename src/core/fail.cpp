#include "fail.hpp"

namespace keepif {

namespace {

std::string message_of(const detail::diagnosis& parts) {
  std::string message = "keepif: " + parts.problem;
  for (std::size_t i = 0; i < parts.columns.size() && parts.columns[i] >= 0; ++i) {
    const std::string mark = detail::text("{{{}}}", i);
    message.replace(message.find(mark), mark.size(), detail::text("column {}", parts.columns[i]));
  }
  return parts.remedy.empty() ? message : message + "; " + parts.remedy;
}

}  // namespace

error::error(const detail::diagnosis& parts)
    : std::runtime_error(message_of(parts)), parts_(std::make_shared<detail::diagnosis>(parts)) {}

error::error(errc code, const std::string& message, std::int64_t needed, std::int64_t capacity)
    : error({.code = code, .problem = message, .needed = needed, .capacity = capacity}) {}

namespace detail {

std::string format_text(std::string_view pattern, std::format_args values) {
  return std::vformat(pattern, values);
}

std::string table_name(std::int64_t id) {
  if (id == table_id::source) return "the source table";
  return id < 0 ? "the table" : text("outbox {}", id);
}

namespace {

void describe_refusal(const failure& f, diagnosis& parts) {
  if (f.code != errc::overflow) {
    parts.problem =
        "a callable claimed rows of the table that it was testing, through an appender that it "
        "does not hold by value, so they were refused";
    parts.remedy = "capture the appender by value";
    return;
  }
  parts.problem =
      text("an appender refused {} rows: the table needs {} rows but its capacity is {}",
           f.needed - f.capacity, f.needed, f.capacity);
  if (f.refused_elsewhere > 0) {
    parts.problem += text(", and other tables refused {} more", f.refused_elsewhere);
  }
  parts.remedy = "the rows that fitted were kept";
}

diagnosis describe(const failure& f) {
  diagnosis parts{.code = f.code,
                  .problem = {},
                  .remedy = "nothing was changed",
                  .needed = f.needed,
                  .capacity = f.capacity};
  if (f.code == errc::bad_label) {
    parts.why = reason::unknown_label;
    parts.row = f.where;
    parts.problem = text("row {} has label {}, which names none of the {} outboxes", f.where,
                         f.needed, f.capacity);
    parts.remedy = "use keepif::stay, keepif::discard or an outbox's index; nothing was changed";
  } else if (f.where == table_id::appended_to) {
    describe_refusal(f, parts);
  } else if (f.code == errc::bad_count) {
    parts.problem = text("the count of {} is {}, which is not between 0 and its capacity, {}",
                         table_name(f.where), f.needed, f.capacity);
  } else if (f.code == errc::bad_first_row) {
    parts.problem =
        text("the first row is {}, which is not between 0 and the count, {}", f.needed, f.capacity);
  } else {
    parts.problem =
        text("{} needs {} rows but its capacity is {}", table_name(f.where), f.needed, f.capacity);
    parts.remedy = "nothing was changed, so grow it and repeat the call";
  }
  return parts;
}

}  // namespace

void raise_if(const failure& found) {
  if (found) fail(describe(found));
}

}  // namespace detail
}  // namespace keepif
