#include "errors.hpp"

namespace keepif::python {

namespace {

[[noreturn]] void raise(const keepif_failure& failure, nb::handle names) {
  // The parts are copied first: any Python code might call the library, and so replace them.
  const nb::str problem(failure.problem);
  const nb::str remedy(failure.remedy);
  const keepif_failure parts = failure;
  nb::list named;
  for (const std::int64_t column : parts.columns) {
    if (column >= 0) named.append(names[column]);
  }
  const nb::object error = nb::module_::import_("keepif._errors")
                               .attr("from_failure")(parts.status, parts.reason, problem, remedy,
                                                     named, parts.needed, parts.capacity);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

}  // namespace

void refuse(const std::string& problem, keepif_status status, keepif_reason reason) {
  raise({.status = status,
         .reason = reason,
         .problem = problem.c_str(),
         .remedy = "",
         .columns = {-1, -1},
         .row = -1,
         .needed = 0,
         .capacity = 0},
        nb::none());
}

void raise_last_failure(nb::handle names) { raise(*keepif_last_failure(), names); }

void bind_errors(nb::module_& module) {
  nb::enum_<keepif_status>(module, "Status")
      .value("invalid_argument", KEEPIF_INVALID_ARGUMENT)
      .value("overlap", KEEPIF_OVERLAP)
      .value("wrong_memory_space", KEEPIF_WRONG_MEMORY_SPACE)
      .value("wrong_device", KEEPIF_WRONG_DEVICE)
      .value("workspace_too_small", KEEPIF_WORKSPACE_TOO_SMALL)
      .value("table_mismatch", KEEPIF_TABLE_MISMATCH)
      .value("bad_count", KEEPIF_BAD_COUNT)
      .value("bad_first_row", KEEPIF_BAD_FIRST_ROW)
      .value("bad_label", KEEPIF_BAD_LABEL)
      .value("overflow", KEEPIF_OVERFLOW)
      .value("out_of_memory", KEEPIF_OUT_OF_MEMORY)
      .value("no_device", KEEPIF_NO_DEVICE)
      .value("cuda_failure", KEEPIF_CUDA_FAILURE);
  nb::enum_<keepif_reason>(module, "Reason")
      .value("general", KEEPIF_REASON_GENERAL)
      .value("columns_overlap", KEEPIF_REASON_COLUMNS_OVERLAP)
      .value("key_not_a_column", KEEPIF_REASON_KEY_NOT_A_COLUMN)
      .value("key_inside_column", KEEPIF_REASON_KEY_INSIDE_COLUMN)
      .value("labels_overlap", KEEPIF_REASON_LABELS_OVERLAP)
      .value("unknown_label", KEEPIF_REASON_UNKNOWN_LABEL)
      .value("no_spill_area", KEEPIF_REASON_NO_SPILL_AREA)
      .value("wait_in_capture", KEEPIF_REASON_WAIT_IN_CAPTURE)
      .value("in_host_memory", KEEPIF_REASON_IN_HOST_MEMORY)
      .value("in_gpu_memory", KEEPIF_REASON_IN_GPU_MEMORY)
      .value("other_gpu_current", KEEPIF_REASON_OTHER_GPU_CURRENT)
      .value("no_gpu", KEEPIF_REASON_NO_GPU)
      .value("built_without_cuda", KEEPIF_REASON_BUILT_WITHOUT_CUDA);
}

}  // namespace keepif::python
