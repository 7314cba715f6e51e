// Turns exceptions into statuses.
#pragma once

#include <keepif/keepif.h>

#include <exception>

namespace keepif::detail::c {

// Makes the exception that is being handled the calling thread's latest failure.
keepif_status record_exception() noexcept;

template <class Body>
keepif_status guarded(Body body) noexcept {
  try {
    body();
    return KEEPIF_OK;
  } catch (const std::exception&) {
    return record_exception();
  }
}

}  // namespace keepif::detail::c
