#pragma once

#include <optional>

#include "solver/ccsd_plan.hpp"
#include "solver/lambda_plan.hpp"
#include "tercet/options.hpp"

namespace tercet {

/// The plans of what comes before the triples: CCSD, Λ, and the intermediates of (cT).
struct Prelude {
  /// Throws MemoryError.
  Prelude(const Source& source, const Options& options, const Labels& labels,
          const Machine& machine);

  std::optional<solver::CcsdPlan> ccsd;
  std::optional<solver::LambdaPlan> lambda;
  Machine left;  ///< For the triples, beside the results of these steps.
};

}  // namespace tercet
