#pragma once

#include <span>
#include <vector>

#include "backend/run.hpp"
#include "plan/plan.hpp"
#include "slices/placement.hpp"
#include "slices/wanted.hpp"

namespace tercet {

/// A box of a tensor as its source gave it.
struct Slab {
  Box box;
  const TensorInfo* info;
  std::span<const double> values;
};

/// Cuts slabs into runs, and addresses each to its owner.
class Router {
 public:
  Router(const Plan& plan, const Wanted& wanted);

  /// About how many elements of a tensor go into one run.
  [[nodiscard]] Index run_length(const Axes& extents, bool row_major) const;

  /// Replaces the contents of `runs`, which has a list for each thread.
  void route(const Slab& slab, const Placement& placement, std::span<std::vector<Run>> runs) const;

 private:
  class Walk;

  const Plan& plan_;
  const Wanted& wanted_;
  // Tables, as a division per element would set the pace of the load.
  std::vector<TiledIndex> virtuals_;
  std::vector<TiledIndex> occupied_;
};

}  // namespace tercet
