#include "solver/fixed_point.hpp"

#include <cmath>
#include <limits>

#include "input/shape.hpp"

namespace tercet::solver {
namespace {

constexpr std::string_view what = "the start of the iterations";

}  // namespace

FixedPoint::FixedPoint(const IterationPlan& plan, const theory::Ccsd& ccsd,
                       const theory::Amplitudes& unknown, Roles roles, Source& source,
                       const checks::OrbitalInput& input, Context& context)
    : x_(ccsd),
      spins_(plan.indices->spins),
      source_(source),
      input_(input),
      context_(context),
      results_(std::make_shared<Computed>(
          source, plan,
          std::map<Tensor, tensor::BlockTensor>{{roles[0], plan.result.singles},
                                                {roles[1], plan.result.doubles}},
          context)),
      pool_(solver::take(context, plan, plan.arrangement->working)),
      workspace_(*plan.indices, *plan.arrangement, {pool_.memory(), results_->memory()},
                 context.device(), &context.transport(), context.comm()),
      step_(workspace_.prepare(x_.step)),
      plan_(plan),
      unknown_(unknown),
      roles_(roles),
      settle_(workspace_.prepare(
          tensor::joined({{unknown.singles("ai") = x_.r.singles("ai")},
                          symmetrised(*plan.indices, unknown.doubles, x_.r.doubles)}))) {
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
  std::vector tensors = x_.vertex.blocks();
  tensors.insert(tensors.end(), {x_.fock.oo, x_.fock.vo, x_.fock.vv});
  for (const tensor::BlockTensor& each : tensors)
    input_norms_.push_back(workspace_.dot(each, each));
}

double FixedPoint::gap() const {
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

void FixedPoint::set_gaps(const std::function<double(Index, Index)>& gap) {
  context_.comm().together(
      what, [&] { workspace_.fill(x_.gaps("ai"), [&](Index a, Index i) { return -gap(a, i); }); });
}

void FixedPoint::set_shift(double shift) {
  set_gaps([&](Index a, Index i) { return input_.fock_gap(a, i) + shift; });
  diis_.clear();
}

void FixedPoint::import(const theory::Amplitudes& to, Roles roles) {
  context_.comm().together(what, [&] {
    for (const auto& [role, tensor] : {std::pair{roles[0], to.singles}, {roles[1], to.doubles}})
      workspace_.import(source_, role, input_.labels, std::array{as_input(role, tensor)});
  });
}

bool FixedPoint::has_guess() const {
  return std::ranges::any_of(blocks_of(roles_[1], source_.sizes().reference),
                             [&](Tensor x) { return source_.find(x).has_value(); });
}

void FixedPoint::take_guess() {
  const Sizes sizes = source_.sizes();
  const auto is_missing = [&](Tensor x) { return !source_.find(x) && !is_empty(x, sizes); };
  if (std::ranges::any_of(blocks_of(roles_, sizes.reference), is_missing)) start_at_first_order();
  import(unknown_, roles_);
}

void FixedPoint::take(const Slab& slab) {
  const bool is_singles = role_of(slab.tensor) == roles_[0];
  workspace_.import(slab, as_input(slab.tensor, is_singles ? unknown_.singles : unknown_.doubles));
}

void FixedPoint::write(const theory::Amplitudes& to, Write how, double factor,
                       const theory::Amplitudes& from) {
  workspace_.copy(to.singles, from.singles, {how, factor});
  workspace_.copy(to.doubles, from.doubles, {how, factor});
}

double FixedPoint::dot(const theory::Amplitudes& x, const theory::Amplitudes& y) {
  return workspace_.dot(x.singles, y.singles) + spins_ / 4 * workspace_.dot(x.doubles, y.doubles);
}

bool FixedPoint::run(const Routine& routine, const Stop& should_stop) {
  for (const Routine::Row& row : routine.rows) {
    if (should_stop()) return false;
    workspace_.run(row);
  }
  return true;
}

std::optional<FixedPoint::Outcome> FixedPoint::iterate(bool is_low, double longest_step,
                                                       const Stop& should_stop) {
  std::optional<Outcome> outcome = find_residual(is_low, should_stop);
  if (!outcome) return {};
  workspace_.run(step_);
  outcome->step += last_step_ = std::sqrt(dot(x_.r, x_.r));
  if (last_step_ > longest_step) diis_.clear();
  if (std::isfinite(last_step_)) extrapolate(std::min(1.0, longest_step / last_step_));
  return outcome;
}

void FixedPoint::extrapolate(double damping) {
  const int slot = diis_.claim();
  write(plan_.steps[slot], Write::assign, 1, x_.r);
  write(plan_.trials[slot], Write::assign, damping, x_.r);
  write(plan_.trials[slot], Write::add, 1, unknown_);
  std::vector<double> overlaps;
  for (const int other : diis_.slots()) overlaps.push_back(dot(x_.r, plan_.steps[other]));
  const std::vector<double> weights = diis_.weights(overlaps);
  for (std::size_t n = 0; n < weights.size(); ++n)
    write(x_.r, n == 0 ? Write::assign : Write::add, weights[n], plan_.trials[diis_.slots()[n]]);
  workspace_.run(settle_);
}

std::shared_ptr<Computed> FixedPoint::results() {
  write(plan_.result, Write::assign, 1, unknown_);
  return results_;
}

}  // namespace tercet::solver
