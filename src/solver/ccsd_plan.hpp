#pragma once

#include <optional>

#include "solver/planning.hpp"
#include "tensor/increments.hpp"
#include "theory/ccsd.hpp"

namespace tercet::solver {

/// The equations for one input, and where their tensors lie. It is the same on all ranks.
struct CcsdPlan : Planned {
  theory::Ccsd equations;
  theory::Amplitudes result;
  /// For each slot of DIIS, the amplitudes after a step, and that step.
  std::vector<theory::Amplitudes> trials{}, steps{};
  /// Of the residuals, in mixed precision if there is room.
  std::optional<tensor::Increments> increments{};

  /// The work that an iteration executes, on all ranks together.
  [[nodiscard]] double flop() const;
};

/// Whether the amplitudes that the solver gives for a source are complex.
bool has_complex_amplitudes(const Source& source);

/// Throws MemoryError.
CcsdPlan plan_ccsd(const Source& source, const Labels& labels, const Machine& machine,
                   Precision precision);

}  // namespace tercet::solver
