// Runs one suite on both back ends.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <string>

#include <keepif/keepif.hpp>

#include "memory.hpp"

#ifdef __CUDACC__
#include <keepif/keepif.cuh>
#endif

// A callable that runs on either back end.
#define ON_BOTH KEEPIF_HOST_DEVICE

namespace testing_keepif {

using host = keepif::host_space;
using device = keepif::device_space;
using index = std::int64_t;

template <class Space>
class OnBackend : public testing::Test {
 protected:
  void SetUp() override {
    if (!on_device<Space> || has_gpu()) return;
    const char* required = std::getenv("KEEPIF_REQUIRE_GPU");
    if (required != nullptr && std::string(required) == "1") {
      FAIL() << "KEEPIF_REQUIRE_GPU=1, but there is no GPU or this build has no CUDA";
    }
    GTEST_SKIP() << "no GPU";
  }
};

struct backend_name {
  template <class Space>
  static std::string GetName(int /*index*/) {
    return on_device<Space> ? "gpu" : "cpu";
  }
};

#if KEEPIF_WITH_CUDA
using backends = testing::Types<host, device>;
#else
using backends = testing::Types<host>;
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class
#define SUITE_ON_BOTH_BACKENDS(name)       \
  template <class Space>                   \
  class name : public OnBackend<Space> {}; \
  TYPED_TEST_SUITE(name, backends, backend_name)
// NOLINTEND(bugprone-macro-parentheses)

inline index live(keepif::workspace<host>& ws, const keepif::table& t) {
  return keepif::size(ws, t);
}
inline index live(keepif::workspace<device>& ws, const keepif::table& t) {
  return keepif::size(ws, t, nullptr);
}

inline void finish(keepif::workspace<host>& ws) { keepif::check(ws); }
inline void finish(keepif::workspace<device>& ws) { keepif::check(ws, nullptr); }

// The error that `action` must throw, with `phrase` in its message.
inline keepif::error expect_error(keepif::errc code, const std::string& phrase,
                                  const std::function<void()>& action) {
  try {
    action();
  } catch (const keepif::error& thrown) {
    EXPECT_EQ(thrown.code(), code) << thrown.what();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, phrase, thrown.what());
    return thrown;
  }
  ADD_FAILURE() << "no error about: " << phrase;
  return {code, "not thrown"};
}

}  // namespace testing_keepif
