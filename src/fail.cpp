#include "fail.hpp"

namespace keepif::detail {

std::string table_name(std::int64_t id) {
  if (id == table_id::source) return "the source table";
  return id < 0 ? "the table" : text("outbox ", id);
}

namespace {

std::string describe(const failure& f) {
  switch (f.code) {
    case errc::bad_count:
      return text("the count of ", table_name(f.where), " is ", f.needed,
                  ", which is not between 0 and its capacity, ", f.capacity,
                  "; nothing was changed");
    case errc::bad_first_row:
      return text("the first row is ", f.needed, ", which is not between 0 and the count, ",
                  f.capacity, "; nothing was changed");
    case errc::bad_label:
      if (f.where < 0) {
        return "the label function was asked again about rows that leave, and changed its answer; "
               "no row was moved";
      }
      return text("row ", f.where, " has label ", f.needed, ", which is neither keepif::stay, ",
                  "keepif::discard nor the index of one of the ", f.capacity,
                  " outboxes; nothing was changed");
    default:
      if (f.where == table_id::appended_to) {
        return text("an appender refused ", f.needed - f.capacity, " rows: the table needs ",
                    f.needed, " rows but its capacity is ", f.capacity,
                    "; the rows that fitted were kept");
      }
      return text(table_name(f.where), " needs ", f.needed, " rows but its capacity is ",
                  f.capacity, "; nothing was changed, so grow it and repeat the call");
  }
}

}  // namespace

void raise_if(const failure& found) {
  if (found) throw error(found.code, describe(found), found.needed, found.capacity);
}

}  // namespace keepif::detail
