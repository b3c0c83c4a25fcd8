#pragma once

#include "engine/ccsd_step.hpp"
#include "solver/lambda_plan.hpp"

namespace tercet {

/// Solves Λ after CCSD, and differentiates if that is asked for. All that communicates is
/// collective.
class LambdaStep : private Setting {
 public:
  /// The setting's source is what `ccsd` has solved. Both must outlive it.
  LambdaStep(const Setting& setting, const CcsdStep& ccsd)
      : Setting(setting), ccsd_(ccsd), iterations_(setting, ccsd.input(), Iterations::Of::lambda) {}

  /// Plans with the memory that is left, and enters what it finds. Returns the source with l1 and
  /// l2 if they have converged and any derivatives are in their rooms.
  std::shared_ptr<Source> solve(Report& report, solver::Seed* seed = nullptr);

  [[nodiscard]] double error() const { return iterations_.error(); }
  [[nodiscard]] const AmplitudeCheckpointer& checkpointer() const {
    return iterations_.checkpointer();
  }

 private:
  const CcsdStep& ccsd_;
  Iterations iterations_;
};

}  // namespace tercet
