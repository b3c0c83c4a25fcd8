#include "solver/ccsd.hpp"

#include "profile/range.hpp"

namespace tercet::solver {

Ccsd::Ccsd(const CcsdPlan& plan, Source& source, const checks::OrbitalInput& input,
           Context& context)
    : FixedPoint(plan, plan.equations, plan.equations.t, {Tensor::t1, Tensor::t2}, source, input,
                 context),
      residuals_(x_.residuals, plan.increments, x_.t.doubles, spins_ / 4, workspace_) {
  const profile::Range range("CCSD's integrals");
  workspace_.run(x_.integrals);
  energy_ = workspace_.prepare(x_.energy);
}

double Ccsd::mp2_energy() {
  set_gaps([&](Index a, Index i) { return input_.orbitals.eps_p[a] - input_.orbitals.eps_h[i]; });
  start_at_first_order();
  workspace_.clear(x_.t.singles);
  return energy();
}

void Ccsd::start_at_first_order() {
  workspace_.run(x_.first_order);
  workspace_.run(step_);
  write(x_.t, Write::assign, 1, x_.r);
}

double Ccsd::energy() {
  workspace_.run(energy_);
  double sum = 0;
  for (const auto& [terms, factor] : x_.products)
    sum += factor * workspace_.dot(terms[0].tensor, terms[1].tensor);
  return sum;
}

double Ccsd::t1_diagnostic() {
  return checks::t1_diagnostic(workspace_.dot(x_.t.singles, x_.t.singles), input_.orbitals);
}

std::optional<FixedPoint::Outcome> Ccsd::find_residual(bool is_low, const Stop& should_stop) {
  const profile::Range range("CCSD iteration");
  const auto [routine, rounding] = residuals_.choose(is_low, last_step_);
  const double plain = energy();
  if (!run(routine, should_stop)) return {};
  const double added = spins_ * workspace_.dot(x_.t.singles, x_.r.singles) +
                       spins_ * spins_ / 4 * workspace_.dot(x_.u, x_.r.doubles);
  return Outcome{plain + added, rounding};
}

}  // namespace tercet::solver
