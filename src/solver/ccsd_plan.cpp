#include "solver/ccsd_plan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "solver/diis.hpp"
#include "tensor/matrices.hpp"
#include "tercet/error.hpp"

namespace tercet::solver {
namespace {

using theory::Stored;

CcsdPlan unarranged(const std::shared_ptr<const theory::Indices>& indices, Stored stored,
                    bool has_increments = false) {
  CcsdPlan plan{{indices, {}}, {*indices, stored}, {*indices, "result"}};
  for (int slot = 0; slot < Diis::capacity; ++slot) {
    plan.trials.emplace_back(*indices, "trial");
    plan.steps.emplace_back(*indices, "step");
  }
  if (has_increments) {
    std::vector constants = plan.equations.vertex.blocks();
    for (const tensor::Contraction& row : plan.equations.integrals)
      constants.push_back(row.result.tensor);
    plan.increments.emplace(plan.equations.residuals, constants);
  }
  return plan;
}

tensor::Program program_of(const CcsdPlan& plan) {
  const theory::Ccsd& x = plan.equations;
  tensor::Program program{{x.integrals, x.first_order, x.energy, x.residuals, x.step},
                          x.kept,
                          {plan.result.singles, plan.result.doubles}};
  for (const auto* history : {&plan.trials, &plan.steps}) {
    for (const theory::Amplitudes& each : *history)
      program.kept.insert(program.kept.end(), {each.singles, each.doubles});
  }
  if (const auto& split = plan.increments) {
    program.tables.insert(program.tables.end(), {split->at_anchor, split->from_anchor});
    program.kept.insert(program.kept.end(), split->kept.begin(), split->kept.end());
  }
  return program;
}

/// About the doubles that a tensor with so many indices of each kind holds if it has no symmetry.
double elements(const theory::Indices& x, int occupied, int virtuals) {
  return std::pow(real(x.occupied.orbitals()), occupied) *
         std::pow(real(x.virtuals.orbitals()), virtuals) / x.law.labels();
}

}  // namespace

double CcsdPlan::flop() const {
  double sum = 0;
  for (const auto* table : {&equations.energy, &equations.residuals}) {
    for (const tensor::Contraction& row : *table) sum += tensor::flop(row);
  }
  return sum;
}

bool has_complex_amplitudes(const Source& source) {
  return any_is_complex(source, {Tensor::vertex, Tensor::fock_hh, Tensor::fock_ph, Tensor::fock_pp,
                                 Tensor::t1, Tensor::t2});
}

CcsdPlan plan_ccsd(const Source& source, const Labels& labels, const Machine& machine,
                   Precision precision) {
  const auto indices = indices_of(source, labels, has_complex_amplitudes(source), machine);
  // These two spare a job that is far too large the wait for a list of its blocks.
  const double room = real(machine.memory) + real(machine.at_its_largest().host_tier());
  if (const double least = 8 * elements(*indices, 2, 2) / machine.ranks; least > room) {
    throw MemoryError(fmt::format(
        "not enough memory for CCSD: t2 and the arrays like it need far over {} on each of {} "
        "ranks, which have {}; use more ranks",
        size_text(static_cast<Index>(least)), machine.ranks, size_text(static_cast<Index>(room))));
  }
  const bool is_mixed = precision == Precision::mixed;
  std::vector<Stored> wishes;
  // To fetch other ranks' integrals would take longer than to make them.
  if (machine.ranks == 1 && elements(*indices, 0, 4) < real(machine.memory))
    wishes = {Stored::both, Stored::vvvv};
  if (is_mixed) wishes.push_back(Stored::none_but_constant);
  for (const Stored stored : wishes) {
    CcsdPlan plan = unarranged(indices, stored, is_mixed);
    plan.arrangement = std::make_shared<tensor::Arrangement>(program_of(plan), machine);
    if (plan.arrangement->is_roomy) return plan;
  }
  CcsdPlan plan = unarranged(indices, Stored::none);
  static_cast<Planned&>(plan) = arrange(indices, program_of(plan), machine, "CCSD");
  return plan;
}

}  // namespace tercet::solver
