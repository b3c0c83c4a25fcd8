#include "solver/iteration_plan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "solver/diis.hpp"
#include "tercet/error.hpp"

namespace tercet::solver {
namespace {

using theory::Stored;

/// About the doubles that a tensor with so many indices of each kind holds if it has no symmetry.
double elements(const theory::Indices& x, int occupied, int virtuals) {
  return std::pow(real(x.occupied.orbitals()), occupied) *
         std::pow(real(x.virtuals.orbitals()), virtuals) / x.law.labels();
}

}  // namespace

IterationPlan::IterationPlan(const std::shared_ptr<const theory::Indices>& x,
                             const Machine& machine, std::string_view name,
                             std::vector<Stored> unstored, const Equations& equations)
    : Planned{x, {}}, result(*x, "result") {
  for (int slot = 0; slot < Diis::capacity; ++slot) {
    trials.emplace_back(*x, "trial");
    steps.emplace_back(*x, "step");
  }
  const auto program_of = [&](Stored stored) {
    tensor::Program program = equations(stored);
    program.results = {result.singles, result.doubles};
    for (const auto* history : {&trials, &steps}) {
      for (const theory::Amplitudes& each : *history)
        program.kept.insert(program.kept.end(), {each.singles, each.doubles});
    }
    return program;
  };
  // These two spare a job that is far too large the wait for a list of its blocks.
  const double room = real(machine.memory) + real(machine.at_its_largest().host_tier());
  if (const double least = 8 * elements(*x, 2, 2) / machine.ranks; least > room) {
    throw MemoryError(
        fmt::format("not enough memory for {}: t2 and the arrays like it need far over {} on each "
                    "of {} ranks, which have {}; use more ranks",
                    name, size_text(static_cast<Index>(least)), machine.ranks,
                    size_text(static_cast<Index>(room))));
  }
  std::vector<Stored> wishes = std::move(unstored);
  // To fetch other ranks' integrals would take longer than to make them.
  if (machine.ranks == 1 && elements(*x, 0, 4) < real(machine.memory))
    wishes.insert(wishes.begin(), {Stored::both, Stored::vvvv});
  for (const Stored stored : std::span(wishes).first(wishes.size() - 1)) {
    arrangement = std::make_shared<tensor::Arrangement>(program_of(stored), machine);
    if (arrangement->is_roomy) return;
  }
  static_cast<Planned&>(*this) = arrange(x, program_of(wishes.back()), machine, name);
}

}  // namespace tercet::solver
