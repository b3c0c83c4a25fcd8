#pragma once

#include <optional>

#include "solver/iteration_plan.hpp"
#include "tensor/increments.hpp"
#include "theory/shares.hpp"

namespace tercet::solver {

struct CcsdPlan : IterationPlan {
  theory::Ccsd equations;
  /// Of the residuals, in mixed precision if there is room.
  std::optional<tensor::Increments> increments;
  std::optional<theory::Shares> shares;  ///< If the source has a fragment's projector.

  /// The work that an iteration executes, on all ranks together.
  [[nodiscard]] double flop() const;
};

/// Throws MemoryError.
CcsdPlan plan_ccsd(const Source& source, const Labels& labels, const Machine& machine,
                   Precision precision);

}  // namespace tercet::solver
