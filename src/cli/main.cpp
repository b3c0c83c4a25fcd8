#include "cli/output.hpp"
#include "cli/program.hpp"
#include "cli/progress.hpp"
#include "cli/report_json.hpp"
#include "cli/request.hpp"
#include "cli/signals.hpp"
#include "cli/summary.hpp"
#include "engine/engine.hpp"
#include "engine/forecast.hpp"

namespace tercet::cli {
namespace {

Input open_and_describe(const Request& request, const Communicator& comm, Output& output) {
  Input input;
  comm.together("opening the input", [&] { input = request.open(); });
  for (const std::string& notice : input.notices) output.note(notice);
  print_row(output, "Input", input.description);
  return input;
}

Json::Members about(const Request& request) {
  return {{"folder", request.folder ? Json(request.folder->string()) : Json()},
          {"synthetic", request.is_synthetic()},
          {"unit", request.has_bare_files() ? "files" : "hartree"},
          {"version", TERCET_VERSION}};
}

int compute(const Request& request, Communicator& comm) {
  catch_stop_signals();  // Again, since MPICH takes SIGUSR1 for itself as it starts.
  Output output(comm, request.json_path);
  const Input input = open_and_describe(request, comm, output);
  const Observer observer{.on_plan = [&](const Report& plan) { print_plan(output, plan); },
                          .on_progress = ProgressPrinter(output, request.atrip.progress_percent),
                          .on_warning = [&](const std::string& text) { output.warn(text); },
                          .should_stop = stop_was_requested};

  const auto deliver = [&](const Report& result) {
    print_timings(output, result);
    print_result(output, result, input.unit);
    output.finish(to_json(result).add(about(request)));
  };
  const Report report = run(*input.source, request.options, comm, observer, {}, deliver);
  return report.interrupted && !report.complete ? exit_code::interrupted : exit_code::done;
}

int dry_run(const Request& request, Communicator& comm) {
  Output output(comm, request.json_path);
  const Input input = open_and_describe(request, comm, output);
  Cluster cluster = request.cluster.cluster(request.options);
  cluster.ranks = request.cluster.ranks.value_or(comm.size());
  print_assumptions(output, cluster);

  Forecast prediction;
  comm.together("the forecast", [&] {
    if (comm.is_root()) prediction = forecast(*input.source, request.options, cluster);
  });
  print_forecast(output, prediction);
  output.finish(to_json(prediction).add({{"assumed", to_json(cluster)}}).add(about(request)));
  return exit_code::done;
}

Job parse_job(int argc, const char* const* argv) {
  const Request request = Request::parse(argc, argv);
  if (!request.dry_run) catch_stop_signals();
  const auto work = request.dry_run ? dry_run : compute;
  return {.work = [request, work](Communicator& comm) { return work(request, comm); },
          .needs_mpi = !request.dry_run,
          .timeout = request.options.timeout};
}

}  // namespace
}  // namespace tercet::cli

int main(int argc, char** argv) {
  return tercet::cli::run_program(argc, argv, [&] { return tercet::cli::parse_job(argc, argv); });
}
