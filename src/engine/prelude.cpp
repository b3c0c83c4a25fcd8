#include "engine/prelude.hpp"

#include "engine/methods.hpp"
#include "solver/intermediates.hpp"

namespace tercet {

Prelude::Prelude(const Source& source, const Options& options, const Labels& labels,
                 const Machine& machine)
    : left(machine) {
  const auto hold_results = [&](const solver::Planned& plan) {
    left.memory -= plan.arrangement->results.pool;
    (plan.spills_to_disk ? left.disk : left.host_memory) -= plan.arrangement->results.host;
  };
  if (options.solve_ccsd)
    hold_results(ccsd.emplace(solver::plan_ccsd(source, labels, left, options.precision)));
  if (solves_lambda(options))
    hold_results(
        lambda.emplace(solver::plan_lambda(ccsd.value().indices, options.derivatives, left)));
  if (makes_intermediates(source, options))
    hold_results(solver::plan_intermediates(source, labels, left));
}

}  // namespace tercet
