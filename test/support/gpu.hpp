#pragma once

#include <cstdlib>
#include <string_view>

#include "device/device.hpp"

namespace tercet::test {

/// A GPU that is broken fails the tests that need one. With TERCET_REQUIRE_GPU=1, so does a missing
/// one.
inline bool expects_gpu() {
  const char* required = std::getenv("TERCET_REQUIRE_GPU");
  return (required != nullptr && std::string_view(required) == "1") || has_gpu();
}

}  // namespace tercet::test
