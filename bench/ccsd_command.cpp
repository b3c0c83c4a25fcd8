#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/phrases.hpp"
#include "cli/report_json.hpp"
#include "cli/summary.hpp"
#include "commands.hpp"
#include "engine/engine.hpp"
#include "job_flags.hpp"
#include "yardstick.hpp"

namespace tercet::bench {
namespace {

/// That of a closed shell without labels, whatever is executed: four rings, the ladder by sums and
/// differences, and its integrals for a ≥ b.
double counted_flop(const Report& job) {
  const double no = real(job.no);
  const double nv = real(job.nv);
  return 8 * std::pow(no * nv, 3) + (no * no / 2 + real(job.naux)) * std::pow(nv, 4);
}

int benchmark(const JobFlags& given, Communicator& comm, cli::Output& output) {
  JobFlags request = given;
  Options& options = request.options;
  options.solve_ccsd = true;
  options.triples = false;
  options.max_cycle = options.max_cycle.value_or(4);
  options.conv_tol = 0;
  const std::unique_ptr<Source> source = request.open(comm);
  print_row(output, "Input", request.description());
  const Yardstick gemm = measure_dgemm(options, {}, 1, comm);

  std::vector<double> times;
  Observer observer;
  observer.on_ccsd_plan = [&](const Report& plan) { print_plan(output, plan, options); };
  observer.on_iteration = [&](const Iteration& iteration) {
    print_iteration(output, iteration);
    if (iteration.precision == options.precision) times.push_back(iteration.seconds);
  };
  const Report report = run(*source, options, comm, observer);
  comm.broadcast(times, "the end of a run");
  // The median, as the first iteration also makes the schedule.
  std::ranges::sort(times);
  const double seconds = times.at((times.size() - 1) / 2);

  const bool is_plain =
      report.reference == Reference::restricted && report.group.empty() && !report.is_complex;
  const double flop = is_plain ? counted_flop(report) : report.ccsd_flop;
  print_timings(output, report);
  print_row(output, "DGEMM",
            fmt::format("{} at size {}, by {}", cli::decimal_text(gemm.rate, "FLOP/s"), gemm.size,
                        gemm.library));
  const cli::Json results{{"seconds", seconds},
                          {"flop", flop},
                          {"fraction_of_gemm", flop / seconds / gemm.rate},
                          {"executed_flop", report.ccsd_flop},
                          {"executed_fraction_of_gemm", report.ccsd_flop / seconds / gemm.rate}};
  for (const auto& item : results.items())
    output.line(fmt::format("{}: {:.4g}", item.key(), item.value().get<double>()));
  cli::Json json = request.report("ccsd", results);
  json.update({{"gemm_gflops", gemm.rate / 1e9}, {"report", cli::to_json(report)}});
  output.finish(json);
  return cli::exit_code::done;
}

}  // namespace

void add_ccsd_command(const cli::Flags& program, cli::Command& command) {
  const auto request = std::make_shared<JobFlags>();
  request->add_to(
      program.command("ccsd", "The time of a CCSD iteration, against a large DGEMM",
                      [request, &command] { command = command_for(*request, benchmark); }));
}

}  // namespace tercet::bench
