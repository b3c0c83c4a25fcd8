#include "engine/lambda_step.hpp"

#include "solver/lambda.hpp"

namespace tercet {

std::shared_ptr<Source> LambdaStep::solve(Report& report, solver::Seed* seed) {
  const Stopwatch clock;
  const Machine machine = context.machine();
  std::optional<solver::LambdaPlan> plan;
  comm.together("the plan", [&] {
    plan = solver::plan_lambda(ccsd_.indices(), options.derivatives, machine, seed);
  });
  describe(plan.value(), context.held(), report);

  solver::Lambda lambda(plan.value(), source, ccsd_.input(), context, seed);
  const std::shared_ptr<Source> results = iterations_.run(lambda);
  report.lambda_converged = iterations_.has_converged();
  report.lambda_iterations = iterations_.last().number;
  report.lambda_residual = iterations_.last().residual;
  if (report.lambda_converged && options.derivatives)
    lambda.differentiate(1 / real(report.cells), [&] { return iterations_.should_stop(); });
  const bool is_done = report.lambda_converged && !(options.derivatives && supervisor.is_stopped());
  report.interrupted = !is_done && supervisor.is_stopped();
  report.lambda_seconds = comm.reduced(Communicator::Op::max, clock.seconds(), "Lambda");
  return is_done ? results : nullptr;
}

}  // namespace tercet
