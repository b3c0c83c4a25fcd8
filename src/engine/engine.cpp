#include "engine/engine.hpp"

#include <algorithm>

#include "engine/ccsd_step.hpp"
#include "engine/lambda_step.hpp"
#include "engine/methods.hpp"
#include "engine/reporting.hpp"
#include "engine/request.hpp"
#include "engine/run.hpp"
#include "engine/schemes.hpp"
#include "input/shape.hpp"
#include "schema/options.hpp"

namespace tercet {
namespace {

void describe(const Run& run, Report& report) {
  describe(run.plans(), report);
  report.pool_bytes += run.held_bytes();
  report.transport = transport_name(run.context.transport_choice());
}

/// From the plan to the energy, or as far as the run may go.
void carry_out(Run& run, Report& report) {
  std::unique_ptr<Scheme> scheme = scheme_for(run);
  describe(run, report);
  report.tasks_resumed = std::ssize(scheme->finished());
  run.supervisor.announce(report);

  while (!scheme->sweep()) scheme = scheme_for(run);
  const Tally first_sweep = run.tally();
  const double setup_seconds = run.supervisor.seconds() - first_sweep.loop_seconds -
                               report.ccsd_seconds - report.lambda_seconds;

  describe(run, report);
  const Index finished = std::ssize(scheme->finished());
  std::optional<Estimate> result;
  const Stopwatch concluding;
  if (run.is_loaded() && finished == report.tasks) result = scheme->conclude();
  enter_costs(first_sweep, run.tally(), setup_seconds, concluding.seconds(), run.comm, report);
  if (result && !run.finish_derivatives()) result.reset();
  enter_findings(run.findings(), run.calculation, report);
  report.tasks_resumed = finished - report.tasks_done;
  report.tasks_fp64 = std::ssize(run.ledger().exact);
  report.interrupted = !result && run.supervisor.is_stopped();
  if (result) enter_result(*result, run.options, run.calculation, run.findings(), report);
  if (run.experiment.ledger != nullptr) *run.experiment.ledger = run.ledger();
}

void leave_checkpoint(Run& run, Report& report) {
  if (run.is_loaded()) run.checkpointer().save(run.ledger());
  const std::string path = run.checkpointer().path_holding(run.ledger());
  if (!path.empty()) report.checkpoint_path = path;  // Else that of CCSD stands, if there is one.
}

/// Ends a complete run. Until `hand_over` has returned the energy can be lost, so the checkpoint
/// goes last.
void retire(Run& run, const Report& report, const std::function<void()>& hand_over) {
  try {
    if (const auto doubt = checks::judge_energy(report.energy_t.value(), run.findings())) {
      run.supervisor.doubt_input({{*doubt}});
    }
    if (const auto warning = checks::judge_breakdown(report.energy_t.value(), run.findings())) {
      run.supervisor.warn(*warning);
    }
    hand_over();
  } catch (...) {
    run.checkpointer().save(run.ledger());
    throw;
  }
  run.checkpointer().discard();
}

/// With the tolerance that the amplitudes' error leaves to the triples.
Options after_ccsd(Options options, const Calculation& calculation) {
  options.tolerance -= std::min(calculation.ccsd_error.value_or(0), options.tolerance / 2);
  return options;
}

/// From amplitudes to the end of the run.
void run_triples(const Setting& setting, const std::vector<Recipe>& recipes, Report& report,
                 const std::function<void()>& hand_over) {
  const auto attempt = [&](bool may_copy) {
    Run run(setting, recipes, may_copy);
    carry_out(run, report);
    if (report.complete) return retire(run, report, hand_over);
    leave_checkpoint(run, report);
    hand_over();
  };
  try {
    attempt(true);
  } catch (const UnusableCopy& refusal) {
    setting.supervisor.warn(std::string(refusal.what()) + "; this job starts again without it");
    attempt(false);
  }
}

void run_from_vertex(const Setting& setting, const std::vector<Recipe>& recipes, Report& report,
                     const std::function<void()>& hand_over) {
  CcsdStep ccsd(setting, recipes);
  const std::shared_ptr<Source> solved = ccsd.solve(report);
  const checks::Findings& findings = ccsd.findings();
  Calculation calculation = setting.calculation;
  calculation.energy_ccsd = calculation.t1_diagnostic = std::nullopt;  // Of other amplitudes.
  calculation.ccsd_error = report.ccsd_error;
  enter_findings(findings, calculation, report);
  report.checkpoint_path = ccsd.checkpointer().path();
  if (!solved) return hand_over();
  const auto setting_of = [&](Source& source, const Options& options) -> Setting {
    return {source,
            options,
            calculation,
            setting.comm,
            setting.supervisor,
            setting.context,
            setting.experiment,
            findings};
  };

  std::optional<LambdaStep> lambda;
  std::shared_ptr<Source> amplitudes = solved;
  if (report.solves_lambda) lambda.emplace(setting_of(*solved, setting.options), ccsd);
  // The derivatives of the triples enter Λ's equations. Λ-(T) is the other way round.
  const bool is_lambda_last = setting.options.derivatives && setting.options.triples;
  if (lambda && !is_lambda_last) {
    amplitudes = lambda->solve(report);
    if (!amplitudes) return hand_over();
    calculation.ccsd_error = std::max(report.ccsd_error, lambda->error());
  }
  const Options options = after_ccsd(ccsd.options_for_triples(), calculation);
  if (!options.triples) {
    enter_result({}, options, calculation, findings, report);
    return hand_over();  // The checkpoints stay, since triples may be wanted of them later.
  }
  Setting triples = setting_of(*amplitudes, options);
  if (is_lambda_last)
    triples.differentiate = [&](solver::Seed& seed) {
      return lambda->solve(report, &seed) != nullptr;
    };
  run_triples(triples, recipes, report, [&] {
    if (report.complete) report.checkpoint_path.clear();
    hand_over();
  });
  if (!report.complete) return;
  ccsd.checkpointer().discard();
  if (lambda) lambda->checkpointer().discard();
}

Options without_zero_limits(Options options) {
  if (options.max_tasks == 0) options.max_tasks.reset();
  if (options.max_tuples == 0) options.max_tuples.reset();
  if (options.time_limit == 0) options.time_limit.reset();
  return options;
}

}  // namespace

Report run(Source& source, const Options& given, Communicator& comm, const Observer& observer,
           const Experiment& experiment, const Delivery& deliver, Context* served) {
  Options options = without_zero_limits(given);
  Supervisor supervisor(observer, options, comm);
  const Sizes sizes = source.sizes();
  std::vector<Recipe> recipes;
  Calculation calculation;
  comm.together("the start", [&] {
    validate(options);
    options = as_recorded(options, source.calculation());
    validate(options, sizes);
    calculation = calculation_for(options, source.calculation());
    if (!is_empty(sizes)) recipes = possible_recipes(source, options);
    for (Recipe& recipe : recipes) recipe.has_adjoint |= experiment.has_adjoint;
  });
  comm.set_timeout(options.timeout.value_or(Communicator::default_timeout));
  Context own;
  Context& context = served != nullptr ? *served : own;
  context.begin(options, comm, [&](const std::string& text) { supervisor.warn(text); });
  supervisor.doubt_input(calculation.warnings);

  Report report;
  describe(sizes, report);
  describe(calculation, options, report);
  report.ranks = comm.size();
  report.threads = context.threads();
  report.backend = context.device().info().is_gpu ? "cuda" : "cpu";
  report.device = context.device().info().name;
  comm.broadcast(report.device, 0, "the start");
  report.transport = transport_name(context.transport_choice());
  const auto hand_over = [&] {
    comm.broadcast(report.checkpoint_path, 0, "the end");
    context.finish();
    report.warnings = supervisor.finish();
    if (deliver) deliver(report);
  };
  if (is_empty(sizes)) {
    supervisor.announce(report);
    report.ccsd_converged = options.solve_ccsd;
    report.lambda_converged = report.solves_lambda;
    if (options.solve_ccsd) report.energy_ccsd = 0;
    for (const Tensor result : blocks_of(needs_of(options).results, sizes.reference))
      std::ranges::fill(source.room_for(result), 0);
    enter_result({}, options, calculation, {}, report);
    hand_over();
    return report;
  }
  if (!options.solve_ccsd) options = after_ccsd(options, calculation);
  (options.solve_ccsd ? run_from_vertex : run_triples)(
      {source, options, calculation, comm, supervisor, context, experiment}, recipes, report,
      hand_over);
  return report;
}

}  // namespace tercet
