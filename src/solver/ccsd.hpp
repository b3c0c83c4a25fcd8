#pragma once

#include "solver/ccsd_plan.hpp"
#include "solver/fixed_point.hpp"
#include "solver/residuals.hpp"

namespace tercet::solver {

/// The amplitudes t1 and t2 of one input. All its functions are collective.
class Ccsd final : public FixedPoint {
 public:
  /// Makes the integrals that last. All arguments must outlive it.
  Ccsd(const CcsdPlan& plan, Source& source, const checks::OrbitalInput& input, Context& context);

  /// From the orbital energies. It overwrites the amplitudes.
  double mp2_energy();
  double t1_diagnostic();
  /// A fragment's share of the correlation energy, and its part of the pairs of opposite spins.
  std::pair<double, double> shares();

  double signature() override { return energy(); }
  void start_at_first_order() override;

 private:
  /// The correlation energy of the amplitudes as they are.
  double energy();
  /// Its energy has the residual added in, which converges sooner.
  std::optional<Outcome> find_residual(bool is_low, const Stop& should_stop) override;

  const std::optional<theory::Shares>& shares_;
  Routine energy_;
  Residuals residuals_;
};

}  // namespace tercet::solver
