#pragma once

#include <functional>

#include "solver/planning.hpp"
#include "theory/ccsd.hpp"

namespace tercet::solver {

/// What solving for amplitudes takes beside the equations. It is the same on all ranks.
struct IterationPlan : Planned {
  using Equations = std::function<tensor::Program(theory::Stored)>;

  /// Stores as many integrals as there is room for, or else takes the first of `unstored` that has
  /// room, or its last. The last call of `equations` counts. Throws MemoryError about `name`.
  IterationPlan(const std::shared_ptr<const theory::Indices>& x, const Machine& machine,
                std::string_view name, std::vector<theory::Stored> unstored,
                const Equations& equations);

  theory::Amplitudes result;
  /// For each slot of DIIS, the amplitudes after a step, and that step.
  std::vector<theory::Amplitudes> trials, steps;
};

}  // namespace tercet::solver
