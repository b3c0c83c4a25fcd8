#include "solver/ccsd.hpp"

#include <cmath>
#include <limits>

#include "profile/range.hpp"

namespace tercet::solver {
namespace {

constexpr std::string_view what = "the start of CCSD";

}  // namespace

Ccsd::Ccsd(const CcsdPlan& plan, Source& source, const checks::OrbitalInput& input,
           Context& context)
    : plan_(plan),
      source_(source),
      input_(input),
      context_(context),
      results_(std::make_shared<Computed>(
          source, plan,
          std::map<Tensor, tensor::BlockTensor>{{Tensor::t1, plan.result.singles},
                                                {Tensor::t2, plan.result.doubles}},
          context)),
      pool_(solver::take(context, plan, plan.arrangement->working)),
      workspace_(*plan.indices, *plan.arrangement, {pool_.memory(), results_->memory()},
                 context.device(), &context.transport(), context.comm()) {
  const profile::Range range("CCSD's integrals");
  const Index no = std::ssize(input.orbitals.eps_h);
  const Index nv = std::ssize(input.orbitals.eps_p);
  context.comm().together(what, [&] {
    workspace_.import(source, x_.vertex);
    workspace_.fill(x_.fock.oo("ij"),
                    std::bind_front(checks::element_of, std::cref(input.fock_hh), no));
    workspace_.fill(x_.fock.vv("ab"),
                    std::bind_front(checks::element_of, std::cref(input.fock_pp), nv));
    workspace_.fill(x_.fock.vo("ai"),
                    std::bind_front(checks::element_of, std::cref(input.orbitals.fock), nv));
    workspace_.fill(x_.ones("ai"), [](Index, Index) { return 1; });
    source.verify_unchanged();
  });
  workspace_.run(x_.integrals);
  energy_ = workspace_.prepare(x_.energy);
  step_ = workspace_.prepare(x_.step);
}

std::vector<double> Ccsd::input_norms() {
  std::vector tensors = x_.vertex.blocks();
  tensors.insert(tensors.end(), {x_.fock.oo, x_.fock.vo, x_.fock.vv});
  std::vector<double> norms;
  for (const tensor::BlockTensor& each : tensors) norms.push_back(workspace_.dot(each, each));
  return norms;
}

double Ccsd::gap() const {
  const theory::Indices& x = *plan_.indices;
  double least = std::numeric_limits<float>::max();  // Finite, even where no spin has a gap.
  for (Index a = 0; a < x.virtuals.orbitals(); ++a) {
    for (Index i = 0; i < x.occupied.orbitals(); ++i) {
      if (x.virtuals[x.virtuals.member(a).space].set == x.occupied[x.occupied.member(i).space].set)
        least = std::min(least, input_.fock_gap(a, i));
    }
  }
  return least;
}

void Ccsd::set_gaps(const std::function<double(Index, Index)>& gap) {
  context_.comm().together(
      what, [&] { workspace_.fill(x_.gaps("ai"), [&](Index a, Index i) { return -gap(a, i); }); });
}

void Ccsd::set_shift(double shift) {
  set_gaps([&](Index a, Index i) { return input_.fock_gap(a, i) + shift; });
  diis_.clear();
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
  workspace_.run(x_.t.take(Write::assign, 1, x_.r));
}

void Ccsd::take_guess() {
  context_.comm().together(what, [&] {
    for (const auto& [role, tensor] :
         {std::pair{Tensor::t1, x_.t.singles}, {Tensor::t2, x_.t.doubles}})
      workspace_.import(source_, role, input_.labels, std::array{as_input(role, tensor)});
  });
}

void Ccsd::take(const Slab& slab) {
  const bool is_singles = role_of(slab.tensor) == Tensor::t1;
  workspace_.import(slab, as_input(slab.tensor, is_singles ? x_.t.singles : x_.t.doubles));
}

double Ccsd::energy() {
  workspace_.run(energy_);
  return spins_ / 2 * (workspace_.dot(x_.field, x_.t.singles) + workspace_.dot(x_.vertex.vo, x_.y));
}

double Ccsd::t1_diagnostic() {
  return checks::t1_diagnostic(workspace_.dot(x_.t.singles, x_.t.singles), input_.orbitals);
}

double Ccsd::dot(const theory::Amplitudes& x, const theory::Amplitudes& y) {
  return workspace_.dot(x.singles, y.singles) + spins_ / 4 * workspace_.dot(x.doubles, y.doubles);
}

std::optional<Ccsd::Outcome> Ccsd::iterate(bool is_low, const std::function<bool()>& should_stop) {
  const profile::Range range("CCSD iteration");
  const auto [routine, rounding] = residuals_.choose(is_low, last_step_);
  const double plain = energy();
  for (const tensor::Executor::Routine::Row& row : routine.rows) {
    if (should_stop()) return {};
    workspace_.run(row);
  }
  const double added = spins_ * workspace_.dot(x_.t.singles, x_.r.singles) +
                       spins_ * spins_ / 4 * workspace_.dot(x_.u, x_.r.doubles);
  workspace_.run(step_);
  last_step_ = std::sqrt(dot(x_.r, x_.r));
  if (std::isfinite(last_step_)) extrapolate();
  return Outcome{plain + added, last_step_ + rounding};
}

void Ccsd::extrapolate() {
  const int slot = diis_.claim();
  workspace_.run(tensor::joined({x_.t.take(Write::add, 1, x_.r),
                                 plan_.trials[slot].take(Write::assign, 1, x_.t),
                                 plan_.steps[slot].take(Write::assign, 1, x_.r)}));
  std::vector<double> overlaps;
  for (const int other : diis_.slots()) overlaps.push_back(dot(x_.r, plan_.steps[other]));
  const std::vector<double> weights = diis_.weights(overlaps);
  for (std::size_t n = 0; n < weights.size(); ++n) {
    workspace_.run(
        x_.t.take(n == 0 ? Write::assign : Write::add, weights[n], plan_.trials[diis_.slots()[n]]));
  }
}

std::shared_ptr<Computed> Ccsd::results() {
  workspace_.run(plan_.result.take(Write::assign, 1, x_.t));
  return results_;
}

}  // namespace tercet::solver
