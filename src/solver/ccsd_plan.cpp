#include "solver/ccsd_plan.hpp"

#include "tensor/matrices.hpp"

namespace tercet::solver {

double CcsdPlan::flop() const {
  return tensor::flop(equations.energy) + tensor::flop(equations.residuals);
}

CcsdPlan plan_ccsd(const Source& source, const Labels& labels, const Machine& machine,
                   Precision precision) {
  using theory::Stored;
  const auto indices = indices_of(source, labels, has_complex_amplitudes(source), machine);
  std::optional<theory::Ccsd> equations;
  std::optional<tensor::Increments> increments;
  std::optional<theory::Shares> shares;
  const bool is_mixed = precision == Precision::mixed;
  const auto program_of = [&](Stored stored) {
    const theory::Ccsd& x = equations.emplace(*indices, stored);
    tensor::Program program{{x.integrals, x.first_order, x.energy, x.residuals, x.step}, x.kept};
    if (source.find(blocks_of(Tensor::projector, source.sizes().reference).front())) {
      program.tables.push_back(shares.emplace(*indices, x).table);
      std::ranges::copy(shares->kept(), std::back_inserter(program.kept));
    }
    increments.reset();
    if (!is_mixed || stored == Stored::none) return program;
    std::vector constants = x.vertex.blocks();
    for (const tensor::Contraction& row : x.integrals) constants.push_back(row.result.tensor);
    const tensor::Increments& split = increments.emplace(x.residuals, constants);
    program.tables.insert(program.tables.end(), {split.at_anchor, split.from_anchor});
    program.kept.insert(program.kept.end(), split.kept.begin(), split.kept.end());
    return program;
  };
  std::vector unstored{Stored::none};
  if (is_mixed) unstored = {Stored::none_but_constant, Stored::none};
  return {{indices, machine, "CCSD", unstored, program_of},
          std::move(equations.value()),
          std::move(increments),
          std::move(shares)};
}

}  // namespace tercet::solver
