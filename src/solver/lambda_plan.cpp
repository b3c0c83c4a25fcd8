#include "solver/lambda_plan.hpp"

#include "tensor/matrices.hpp"

namespace tercet::solver {

double LambdaPlan::flop(int iterations) const {
  return tensor::flop(equations.intermediates) + iterations * tensor::flop(equations.residuals) +
         tensor::flop(equations.derivatives);
}

LambdaPlan plan_lambda(const std::shared_ptr<const theory::Indices>& indices, bool differentiates,
                       const Machine& machine, Seed* seed) {
  std::optional<theory::Lambda> equations;
  const auto program_of = [&](theory::Stored stored) {
    const theory::Lambda& x = equations.emplace(*indices, stored, differentiates);
    tensor::Program program = seed != nullptr ? seed->program(*indices, x) : tensor::Program{};
    program.tables.insert(program.tables.end(),
                          {x.intermediates, x.residuals, x.ccsd.step, x.derivatives});
    program.kept.insert(program.kept.end(), x.kept.begin(), x.kept.end());
    return program;
  };
  // Integrals that held t1 would need their adjoints in every iteration.
  return {{indices,
           machine,
           differentiates ? "the derivatives" : "Lambda",
           {theory::Stored::none_but_constant},
           program_of},
          std::move(equations.value())};
}

}  // namespace tercet::solver
