#include "status.hpp"

#include <optional>
#include <utility>

#include <keepif/error.hpp>

namespace keepif::detail::c {

namespace {

static_assert(KEEPIF_CUDA_FAILURE == std::to_underlying(errc::cuda_failure));
static_assert(KEEPIF_REASON_BUILT_WITHOUT_CUDA == std::to_underlying(reason::built_without_cuda));

thread_local struct {
  std::optional<error> thrown;  // it owns the texts
  const char* message = "";
  keepif_failure parts{KEEPIF_OK, KEEPIF_REASON_GENERAL, "", "", {-1, -1}, -1, 0, 0};
} last;

}  // namespace

keepif_status record_exception() noexcept {
  try {
    throw;
  } catch (const error& thrown) {
    const error& kept = last.thrown.emplace(thrown);
    const diagnosis& parts = kept.parts();
    last.message = kept.what();
    last.parts = {static_cast<keepif_status>(parts.code),
                  static_cast<keepif_reason>(parts.why),
                  parts.problem.c_str(),
                  parts.remedy.c_str(),
                  {parts.columns[0], parts.columns[1]},
                  parts.row,
                  parts.needed,
                  parts.capacity};
  } catch (const std::exception&) {  // the standard library throws here only for lack of memory
    last.message = "keepif: the host is out of memory";
    last.parts = {KEEPIF_OUT_OF_MEMORY,
                  KEEPIF_REASON_GENERAL,
                  "the host is out of memory",
                  "",
                  {-1, -1},
                  -1,
                  0,
                  0};
  }
  return last.parts.status;
}

}  // namespace keepif::detail::c

using keepif::detail::c::last;

const keepif_failure* keepif_last_failure() { return &last.parts; }
const char* keepif_last_error() { return last.message; }
int64_t keepif_last_needed() { return last.parts.needed; }
int64_t keepif_last_capacity() { return last.parts.capacity; }
