#include "arguments.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace keepif::detail::c {

namespace {

// It has no bytes if it is no keepif_type.
number_type describe(int type) {
  if (type < KEEPIF_INT8 || type > KEEPIF_FLOAT64) return {};
  if (type >= KEEPIF_FLOAT32) return {number_kind::floating_point, 4 << (type - KEEPIF_FLOAT32)};
  if (type >= KEEPIF_UINT8) return {number_kind::unsigned_integer, 1 << (type - KEEPIF_UINT8)};
  return {number_kind::signed_integer, 1 << (type - KEEPIF_INT8)};
}

number_type checked_type(int type, const char* name) {
  if (describe(type).bytes == 0) {
    fail(errc::invalid_argument, "the type of {}, {}, is no keepif_type", name, type);
  }
  return describe(type);
}

input typed_input(const void* data, int type, const char* name) {
  const int bytes = checked_type(type, name).bytes;
  return {name, const_cast<void*>(data), unknown_length, bytes, bytes};
}

// What a keepif_selector holds.
struct selector_fields {
  const void* key;
  std::uint64_t thresholds[2];
  int type;
  int relation;
  std::int8_t threshold_types[2];
  bool mask;
  bool keep;
  bool external;
  bool lacks_threshold;
};
static_assert(sizeof(selector_fields) <= sizeof(keepif_selector));

keepif_selector pack(const selector_fields& fields) {
  keepif_selector packed{};
  std::memcpy(&packed, &fields, sizeof fields);
  return packed;
}

selector_fields unpack(const keepif_selector& packed) {
  selector_fields fields{};
  std::memcpy(&fields, &packed, sizeof fields);
  return fields;
}

keepif_selector compare(const void* key, int type, int relation,
                        std::array<std::pair<const void*, int>, 2> thresholds, bool keep) {
  const auto narrow = [](int any) { return static_cast<std::int8_t>(std::clamp(any, -1, 127)); };
  selector_fields fields{key,   {},   type,  relation, {narrow(type), narrow(type)},
                         false, keep, false, false};
  const int used = relation == KEEPIF_IS_FINITE ? 0 : relation == KEEPIF_BETWEEN ? 2 : 1;
  for (int i = 0; i < used; ++i) {
    const auto [value, own_type] = thresholds[i];
    if (own_type != 0) fields.threshold_types[i] = narrow(own_type);
    if (value == nullptr) {
      fields.lacks_threshold = true;
    } else {
      std::memcpy(&fields.thresholds[i], value, describe(fields.threshold_types[i]).bytes);
    }
  }
  return pack(fields);
}

keepif_selector by_mask(const void* mask, int type, bool keep) {
  const std::uint64_t zero = 0;
  selector_fields fields = unpack(compare(mask, type, KEEPIF_NOT_EQUAL, {{{&zero, 0}}}, keep));
  fields.mask = fields.external = true;
  return pack(fields);
}

}  // namespace

integers optional_integers(const keepif_integers& array, const char* name) {
  return array.data == nullptr && array.type == 0 ? integers{} : required_integers(array, name);
}

integers required_integers(const keepif_integers& array, const char* name) {
  const number_type type = describe(array.type);
  if (type.bytes < 4 || type.kind == number_kind::floating_point) {
    fail(errc::invalid_argument, "{} must be a 32- or 64-bit integer type", name);
  }
  return {array.data, unknown_length, static_cast<std::uint8_t>(type.bytes),
          type.kind == number_kind::signed_integer};
}

input integer_input(const void* data, keepif_type type, const char* name) {
  if (describe(type).kind == number_kind::floating_point) {
    fail(errc::invalid_argument, "{} holds floating-point numbers, but must hold integers", name);
  }
  input in = typed_input(data, type, name);
  in.external = true;
  return in;
}

comparison_selector to_selector(const keepif_selector& packed) {
  const selector_fields from = unpack(packed);
  input key = from.mask ? integer_input(from.key, static_cast<keepif_type>(from.type), "the mask")
                        : typed_input(from.key, from.type, "the key");
  key.external = from.external;
  if (from.relation < KEEPIF_GREATER || from.relation > KEEPIF_IS_FINITE) {
    fail(errc::invalid_argument, "the relation, {}, is no keepif_relation", from.relation);
  }
  if (from.lacks_threshold) fail(errc::invalid_argument, "a threshold is a null pointer");
  static_assert(KEEPIF_IS_FINITE - KEEPIF_GREATER == static_cast<int>(relation::finite));
  const auto threshold = [&](int i) {
    return number{checked_type(from.threshold_types[i], "a threshold"), from.thresholds[i]};
  };
  key_test test =
      make_key_test(describe(from.type), static_cast<relation>(from.relation - KEEPIF_GREATER),
                    threshold(0), threshold(1));
  test.inside = test.inside == from.keep;
  return {key, test};
}

option_values to_options(const keepif_options* given) {
  if (given == nullptr) return {};
  return {given->first_row, optional_integers(given->first_row_at, "the first row's address"),
          optional_integers(given->old_to_new, "the old_to_new array"),
          optional_integers(given->new_to_old, "the new_to_old array"),
          optional_integers(given->new_count, "the output count")};
}

workspace_request to_request(int flags) {
  const int space = flags & ~KEEPIF_FOR_PARTITION;
  if (space != KEEPIF_HOST && space != KEEPIF_DEVICE) {
    fail(errc::invalid_argument,
         "the workspace's flags are {} but must be KEEPIF_HOST or KEEPIF_DEVICE, perhaps with "
         "KEEPIF_FOR_PARTITION",
         flags);
  }
  return {space == KEEPIF_DEVICE, space != flags};
}

}  // namespace keepif::detail::c

using namespace keepif::detail::c;

keepif_selector keepif_keep_if(const void* key, keepif_type type, keepif_relation relation,
                               const void* a, const void* b) {
  return compare(key, type, relation, {{{a, 0}, {b, 0}}}, true);
}

keepif_selector keepif_drop_if(const void* key, keepif_type type, keepif_relation relation,
                               const void* a, const void* b) {
  return compare(key, type, relation, {{{a, 0}, {b, 0}}}, false);
}

keepif_selector keepif_compare(const void* key, keepif_type type, keepif_relation relation,
                               const void* a, keepif_type a_type, const void* b, keepif_type b_type,
                               int keep) {
  return compare(key, type, relation, {{{a, a_type}, {b, b_type}}}, keep != 0);
}

keepif_selector keepif_keep_where(const void* mask, keepif_type type) {
  return by_mask(mask, type, true);
}

keepif_selector keepif_drop_where(const void* mask, keepif_type type) {
  return by_mask(mask, type, false);
}

keepif_selector keepif_external(keepif_selector selector) {
  selector_fields fields = unpack(selector);
  fields.external = true;
  return pack(fields);
}
