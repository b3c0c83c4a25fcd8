#include "solver/ccsd.hpp"

#include "trace/range.hpp"

namespace tercet::solver {

Ccsd::Ccsd(const CcsdPlan& plan, Source& source, const checks::OrbitalInput& input,
           Context& context)
    : FixedPoint(plan, plan.equations, plan.equations.t, {Tensor::t1, Tensor::t2}, source, input,
                 context),
      shares_(plan.shares),
      residuals_(x_.residuals, plan.increments, x_.t.doubles, spins_ / 4, workspace_) {
  const trace::Range range("CCSD's integrals");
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

std::pair<double, double> Ccsd::shares() {
  const theory::Shares& x = shares_.value();
  const Index no = std::ssize(input_.orbitals.eps_h);
  context_.comm().together("a fragment's shares", [&] {
    workspace_.fill(x.projector("ik"),
                    std::bind_front(checks::element_of, std::cref(input_.projector), no));
    workspace_.fill(x.spin("jl"), [alphas = source_.sizes().no](Index j, Index l) {
      return j != l ? 0 : j < alphas ? 1 : -1;
    });
  });
  workspace_.run(energy_);
  workspace_.run(x.table);
  return {workspace_.dot(x.projector, x.total), workspace_.dot(x.projector, x.opposite)};
}

double Ccsd::t1_diagnostic() {
  return checks::t1_diagnostic(workspace_.dot(x_.t.singles, x_.t.singles), input_.orbitals);
}

std::optional<FixedPoint::Outcome> Ccsd::find_residual(bool is_low, const Stop& should_stop) {
  const trace::Range range("CCSD iteration");
  const auto [routine, rounding] = residuals_.choose(is_low, last_step_);
  const double plain = energy();
  if (!run(routine, should_stop)) return {};
  const double added = spins_ * workspace_.dot(x_.t.singles, x_.r.singles) +
                       spins_ * spins_ / 4 * workspace_.dot(x_.u, x_.r.doubles);
  return Outcome{plain + added, rounding, added};
}

}  // namespace tercet::solver
