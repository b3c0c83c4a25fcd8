#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/launcher.hpp"
#include "cli/program.hpp"
#include "cli/progress.hpp"
#include "cli/report_json.hpp"
#include "cli/request.hpp"
#include "cli/signals.hpp"
#include "cli/summary.hpp"
#include "engine/engine.hpp"
#include "engine/forecast.hpp"
#include "engine/request.hpp"
#include "host/limits.hpp"
#include "schema/agreement.hpp"
#include "schema/report.hpp"

namespace tercet::cli {
namespace {

OpenedInput open_and_describe(Request& request, const Communicator& comm, Output& output) {
  OpenedInput input;
  comm.together("opening the input", [&] { input = request.open(); });
  require_agreement(comm,
                    request.sizes.facts(request.is_synthetic()) + source_facts(*input.source));
  request.options = as_recorded(request.options, input.source->calculation());
  for (const std::string& notice : input.notices) output.note(notice);
  print_heading(output);
  print_row(output, "Input", one_line(input.description));
  return input;
}

/// Adds what the command knows and the engine does not.
void finish(Output& output, Json report, const Request& request, int code) {
  report.update({{"folder", request.folder ? Json(request.folder->string()) : Json()},
                 {"synthetic", request.is_synthetic()},
                 {"unit", request.has_bare_files() ? "files" : "hartree"},
                 {"exit_code", code},
                 {"error", nullptr},
                 {"version", TERCET_VERSION}});
  output.finish(report);
}

int exit_code_of(const Report& report) {
  if (has_not_converged(report)) return exit_code::not_converged;
  return report.interrupted && !report.complete ? exit_code::interrupted : exit_code::done;
}

int compute(Request request, Communicator& comm, Output& output) {
  catch_stop_signals();  // Again, since MPICH takes SIGUSR1 for itself as it starts.
  request.options = agreed_options(comm, request.options);
  const OpenedInput input = open_and_describe(request, comm, output);
  const auto announce = [&](const Report& plan) {
    if (plan.ccsd_iterations == 0) print_calculation(output, plan, request.options);
    print_plan(output, plan, request.options);
  };
  const Observer observer{
      .on_plan = announce,
      .on_progress = ProgressPrinter(output, request.atrip.progress_percent),
      .on_warning = [&](const std::string& text) { output.warn(text); },
      .should_stop = stop_was_requested,
      .on_ccsd_plan = announce,
      .on_iteration = std::bind_front(print_iteration, std::ref(output)),
      .on_lambda_iteration = std::bind_front(print_lambda_iteration, std::ref(output))};

  const auto deliver = [&](const Report& result) {
    print_timings(output, result);
    print_result(output, result, request.options, input.unit);
    finish(output, to_json(result), request, exit_code_of(result));
  };
  return exit_code_of(run(*input.source, request.options, comm, observer, {}, deliver));
}

/// Runs on one process.
int dry_run(Request request, Communicator& comm, Output& output) {
  const OpenedInput input = open_and_describe(request, comm, output);
  Cluster cluster = request.cluster.cluster(request.options);
  cluster.ranks = request.cluster.ranks.value_or(Launcher::from_environment().size);
  print_assumptions(output, cluster);

  const Forecast prediction = forecast(*input.source, request.options, cluster);
  print_calculation(output, prediction.plan, request.options);
  print_forecast(output, prediction);
  Json report = to_json(prediction);
  report["assumed"] = to_json(cluster);
  finish(output, report, request, exit_code::done);
  return exit_code::done;
}

Command parse_command(int argc, const char* const* argv) {
  const Request request = Request::parse(argc, argv);
  if (!request.dry_run) catch_stop_signals();
  const auto work = [request](Communicator& comm, Output& output) {
    return request.dry_run ? dry_run(request, comm, output) : compute(request, comm, output);
  };
  return {.work = work,
          .needs_mpi = !request.dry_run,
          .timeout = request.options.timeout,
          .json_path = request.json_path};
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto before_libraries_start =
    &host::restart_without_blas_threads;

}  // namespace
}  // namespace tercet::cli

int main(int argc, char** argv) {
  return tercet::cli::run_program(argc, argv,
                                  [&] { return tercet::cli::parse_command(argc, argv); });
}
