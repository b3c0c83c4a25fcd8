#pragma once

#include <compare>
#include <cstdint>

namespace tercet {

/// A triple of virtual tiles, a ≥ b ≥ c.
struct Task {
  std::int32_t a = 0;
  std::int32_t b = 0;
  std::int32_t c = 0;

  friend auto operator<=>(const Task&, const Task&) = default;  // NOLINT(modernize-use-nullptr)
};

struct Energy {
  double t = 0;
  double ct = 0;

  Energy& operator+=(const Energy& other) {
    t += other.t;
    ct += other.ct;
    return *this;
  }
};

struct FinishedTask {
  Task task;
  Energy energy;
};

}  // namespace tercet
