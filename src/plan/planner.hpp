#pragma once

#include <optional>

#include "plan/plan.hpp"

namespace tercet {

/// Mixed precision starts with a sample of about so many tasks in FP64.
constexpr Index first_sample_size = 48;
/// With fewer tasks than this, mixed precision would repeat most of them, and FP64 runs instead.
constexpr Index fewest_tasks_for_mixed = 100;

struct Wishes {
  std::optional<Index> tile;
  std::optional<Index> occupied_tile;
  bool mixed = false;
};

/// The plans of a job's passes, which share their tile and run one after the other.
struct Plans {
  Plan exact;
  std::optional<Plan> rough;  ///< In low precision, where that is wished and pays.

  [[nodiscard]] const Plan& first() const { return rough ? *rough : exact; }
};

/// The plans that the cost model ranks first among those that fit, if any does.
std::optional<Plans> find_plans(const Problem& problem, const Machine& machine,
                                const Wishes& wishes);

/// Likewise, but throws MemoryError, which says how much memory or how many ranks would do.
Plans make_plans(const Problem& problem, const Machine& machine, const Wishes& wishes);

/// The fewest ranks like those of `machine` that hold the job, or 0 if no number does.
int fewest_ranks(const Problem& problem, Machine machine, const Wishes& wishes);

}  // namespace tercet
