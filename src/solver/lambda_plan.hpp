#pragma once

#include "solver/iteration_plan.hpp"
#include "solver/workspace.hpp"
#include "theory/lambda.hpp"

namespace tercet::solver {

/// A term of the energy beside CCSD's own, such as (T), that is to be differentiated with it.
class Seed {
 public:
  virtual ~Seed() = default;

  /// Its tables and tensors. It is asked for each plan that is tried, and the last one counts.
  virtual tensor::Program program(const theory::Indices& x, const theory::Lambda& lambda) = 0;
  /// Adds the term's derivatives to `d_t`, `d_fock` and `d_vertex`, once t, the Fock matrix and the
  /// vertex are in place. Collective.
  virtual void add_to(Workspace& workspace, const theory::Lambda& lambda) = 0;
};

struct LambdaPlan : IterationPlan {
  theory::Lambda equations;

  /// The work of all ranks, with so many iterations.
  [[nodiscard]] double flop(int iterations) const;
};

/// On the indices of CCSD's plan. Throws MemoryError.
LambdaPlan plan_lambda(const std::shared_ptr<const theory::Indices>& indices, bool differentiates,
                       const Machine& machine, Seed* seed = nullptr);

}  // namespace tercet::solver
