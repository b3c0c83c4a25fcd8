#include "cli/summary.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cmath>
#include <ctime>
#include <utility>

#include "base/text.hpp"
#include "cli/phrases.hpp"
#include "method/corrections.hpp"
#include "schema/options.hpp"
#include "schema/report.hpp"
#include "transport/nccl_version.hpp"

namespace tercet::cli {
namespace {

void print_problem(Output& output, const Report& plan) {
  const Sizes sizes{.no = plan.no,
                    .nv = plan.nv,
                    .reference = plan.reference,
                    .no_beta = plan.no_beta,
                    .nv_beta = plan.nv_beta};
  print_row(
      output, "Problem",
      fmt::format("{}, {}, {}, {}", orbitals_text(sizes), plan.is_complex ? "complex" : "real",
                  plan.naux > 0 ? fmt::format("a vertex of {}", plan.naux) : "stored integrals",
                  plan.precision == Precision::mixed ? "mixed precision" : "FP64"));
  if (plan.group.empty()) return;
  const std::string saved =
      fmt::format(", whose labels save {:.6g}% of the work", 100 * plan.work_saved);
  print_row(output, "Symmetry",
            fmt::format("group {}{}", plan.point_group.empty() ? plan.group : plan.point_group,
                        plan.tasks > 0 || !plan.solves_ccsd ? saved : ""));
}

void print_ccsd_plan(Output& output, const Report& plan) {
  print_row(output, "CCSD",
            fmt::format("{} an iteration, in {}", decimal_text(plan.ccsd_flop, "FLOP"),
                        memory_text(plan.ccsd_pool_bytes, plan.ccsd_host_bytes)));
  if (plan.solves_lambda)
    print_row(output, "Lambda",
              "in " + memory_text(plan.lambda_pool_bytes, plan.lambda_host_bytes));
}

void print_precision(Output& output, const Report& plan, const Options& options) {
  if (options.precision == plan.precision || plan.tasks == 0) return;
  print_row(output, "Precision", "FP64, since mixed precision would not be faster for this job");
}

void print_fock(Output& output, const Report& report) {
  if (report.has_fock) print_row(output, "Fock", "the input has a Fock block, which adds its term");
}

/// What users can hold against the log of their own CCSD run.
void print_checks(Output& output, const Report& report, const Options& options) {
  for (const auto& [method, energy] : {std::pair{method_of(options).parent, report.energy_ccsd},
                                       std::pair{"MP2", report.energy_mp2}}) {
    if (!energy) continue;
    print_row(output, method,
              fmt::format("{:.10f} is this input's correlation energy{}", *energy,
                          report.solves_ccsd ? "" : "; compare it with your log"));
  }
  if (report.t1_diagnostic) {
    print_row(output, "T1", fmt::format("{:.6f} is the T1 diagnostic", *report.t1_diagnostic));
  }
  print_fock(output, report);
}

void print_spin_cases(Output& output, const Report& report) {
  for (const auto& [spins, energy] : {std::pair{"aaa", report.energy_aaa},
                                      {"aab", report.energy_aab},
                                      {"abb", report.energy_abb},
                                      {"bbb", report.energy_bbb}}) {
    if (energy) output.line(fmt::format("Spin case {}: {}", spins, *energy));
  }
}

void print_total(Output& output, const Report& report, const Options& options) {
  if (report.energy_fno) {
    print_row(output, "FNO",
              fmt::format("{:.10f} is the MP2 correction for the frozen natural orbitals",
                          *report.energy_fno));
  }
  if (!report.energy_total) return;
  output.line(fmt::format("Total: {} ({} = SCF + {}{}{})", *report.energy_total,
                          report.total_method, method_of(options).parent,
                          report.energy_fno ? " + FNO" : "",
                          options.triples ? " + the " + report.method + " correction" : ""));
}

void print_machine(Output& output, const Report& plan) {
  const std::string version = plan.transport == "nccl" ? " " + version_name(nccl_version()) : "";
  print_row(output, "Machine",
            fmt::format("{} of {}, back end {} ({}), transport {}{}", counted(plan.ranks, "rank"),
                        counted(plan.threads, "thread"), plan.backend, plan.device, plan.transport,
                        version));
}

void print_triples(Output& output, const Report& report, const Options& options) {
  // Scripts read these two lines. The shortest digits that give the double back are all there are.
  output.line(fmt::format("Energy: {}", report.energy.value()));
  if (report.energy_ct) output.line(fmt::format("Energy (cT): {}", *report.energy_ct));
  if (method_of(options).energy != &Energy::t)
    output.line(fmt::format("(T): {}", report.energy_t.value()));
  if (report.energy_bracket_t) output.line(fmt::format("[T]: {}", *report.energy_bracket_t));
}

void print_tiling(Output& output, const Report& plan) {
  print_row(output, "Plan",
            fmt::format("{}, tile {}, occupied tile {}", counted(plan.tasks, "task"), plan.tile,
                        plan.occupied_tile));
  print_row(output, "Memory", memory_text(plan.pool_bytes, plan.host_bytes, plan.scratch_bytes));
}

void print_resumed(Output& output, const Report& plan) {
  if (plan.tasks_resumed == 0) return;
  print_row(output, "Resumed", counted(plan.tasks_resumed, "task") + " from the checkpoint");
}

void print_incomplete(Output& output, const Report& report) {
  std::string done = fmt::format("{} of {}", report.tasks_resumed + report.tasks_done,
                                 counted(report.tasks, "task"));
  if (report.tasks == 0 || has_not_converged(report))
    done = counted(report.lambda_iterations, "iteration") + " of Lambda";
  if (report.solves_ccsd && !report.ccsd_converged)
    done = counted(report.ccsd_iterations, "iteration") + " of CCSD";
  print_row(output, "Stopped",
            fmt::format("{} after {}, so there is no energy{}",
                        report.interrupted          ? "by a signal or the time limit"
                        : has_not_converged(report) ? "unconverged"
                                                    : "as asked",
                        done, report.checkpoint_path.empty() ? "" : " yet"));
  if (!report.checkpoint_path.empty()) {
    print_row(output, "Saved", report.checkpoint_path + "; the same command resumes");
  }
}

}  // namespace

void print_row(Output& output, const std::string& label, const std::string& text) {
  output.line(fmt::format("{:<10}{}", label, text));
}

void print_heading(Output& output) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  print_row(output, "tercet",
            fmt::format("{}, started {:%F %T} UTC on {}", TERCET_VERSION,
                        fmt::gmtime(std::time(nullptr)), one_line(host.data())));
}

void print_calculation(Output& output, const Report& plan, const Options& options) {
  for (auto [label, text] : {std::pair{"Program", plan.program},
                             {"Molecule", plan.molecule},
                             {"Basis", plan.basis},
                             {"Frozen", plan.frozen}}) {
    // Scripts search the log for this word.
    for (std::size_t at = 0; (at = text.find("Energy", at)) != std::string::npos;) text[at] = 'e';
    if (!text.empty()) print_row(output, label, text);
  }
  std::vector<const char*> names;
  for (const CorrectionSpec* spec : Corrections::of(options).specs()) names.push_back(spec->name);
  print_row(output, "Method",
            !options.triples     ? "CCSD"
            : options.solve_ccsd ? fmt::format("CCSD, then {}", fmt::join(names, " and "))
                                 : fmt::format("{}, from {} amplitudes", fmt::join(names, " and "),
                                               method_of(options).parent));
  print_precision(output, plan, options);
  if (plan.cells == 1) return;
  print_row(output, "Cells",
            fmt::format("{} in the supercell; all energies are per cell", plan.cells));
}

void print_plan(Output& output, const Report& plan, const Options& options) {
  if (plan.ccsd_iterations > 0) {
    print_precision(output, plan, options);
  } else {
    print_problem(output, plan);
    print_machine(output, plan);
  }
  if (plan.solves_ccsd && !plan.ccsd_converged) return print_ccsd_plan(output, plan);
  print_tiling(output, plan);
  print_resumed(output, plan);
}

void print_iteration(Output& output, const Iteration& iteration) {
  print_row(output, "Iteration",
            fmt::format("{:3}: energy {:.10f}, change {:8.1e}, residual {:.1e}, {}{}",
                        iteration.number, iteration.energy, iteration.change, iteration.residual,
                        duration_text(iteration.seconds),
                        iteration.precision == Precision::mixed ? ", in low precision" : ""));
}

void print_lambda_iteration(Output& output, const Iteration& iteration) {
  print_row(output, "Lambda",
            fmt::format("{:3}: residual {:.1e}, {}", iteration.number, iteration.residual,
                        duration_text(iteration.seconds)));
}

void print_timings(Output& output, const Report& report) {
  if (report.solves_ccsd) {
    print_row(
        output, "Solver",
        fmt::format(
            "{} for {} of CCSD{}", duration_text(report.ccsd_seconds),
            counted(report.ccsd_iterations - report.ccsd_iterations_resumed, "iteration"),
            report.ccsd_iterations_resumed == 0
                ? ""
                : fmt::format(", after {} from the checkpoint", report.ccsd_iterations_resumed)));
    if (report.lambda_iterations > 0) {
      print_row(output, "",
                fmt::format("{} for Lambda, with {}", duration_text(report.lambda_seconds),
                            counted(report.lambda_iterations, "iteration")));
    }
    if (report.tasks == 0) return;
  }
  print_row(output, "Set-up",
            fmt::format("{}, of which load {} and warm-up {}", duration_text(report.setup_seconds),
                        duration_text(report.load_seconds), duration_text(report.warmup_seconds)));
  print_row(
      output, "Loop",
      fmt::format("{} for {}, at {}", duration_text(report.seconds),
                  counted(report.tasks_done, "task"), decimal_text(report.gflops * 1e9, "FLOP/s")));
  if (report.ranks == 1 && report.host_bytes + report.scratch_bytes == 0) return;
  const Spread& wait = report.wait_seconds;
  print_row(
      output, "Waiting",
      fmt::format("for slices, over the ranks: least {}, mean {}, most {}",
                  duration_text(wait.least), duration_text(wait.mean), duration_text(wait.most)));
  print_row(output, "Sent",
            fmt::format("{}, of which {} in the loop",
                        decimal_text(static_cast<double>(report.bytes_sent), "B"),
                        decimal_text(static_cast<double>(report.bytes_sent_in_loop), "B")));
}

void print_result(Output& output, const Report& report, const Options& options,
                  const std::string& unit) {
  if (report.energy_scf) {
    print_row(output, "SCF",
              fmt::format("{:.10f} is the energy that the input records", *report.energy_scf));
  }
  print_checks(output, report, options);
  if (!report.complete) return print_incomplete(output, report);
  print_row(output, "Result",
            fmt::format("the {}{}, in {}",
                        options.triples ? report.method + " correction" : "correlation energy",
                        report.cells > 1 ? " per cell" : "", unit));
  if (options.triples) print_triples(output, report, options);
  if (options.solve_ccsd) output.line(fmt::format("CCSD: {}", report.energy_ccsd.value()));
  if (report.fragment_mp2) output.line(fmt::format("Fragment MP2: {}", *report.fragment_mp2));
  if (report.fragment_ccsd) output.line(fmt::format("Fragment CCSD: {}", *report.fragment_ccsd));
  print_total(output, report, options);
  if (report.error_estimate) {
    const std::string of_triples = fmt::format("a 99% bound, from {} of {} in FP64",
                                               report.tasks_fp64, counted(report.tasks, "task"));
    output.line(fmt::format("Error estimate: {:.2g} ({}{})", *report.error_estimate,
                            !options.solve_ccsd ? ""
                            : options.triples   ? "CCSD's last step, and "
                                                : "CCSD's last step",
                            options.triples ? of_triples : ""));
  }
  if (!report.checkpoint_path.empty())
    print_row(output, "Saved", report.checkpoint_path + "; a run with triples starts from it");
  print_spin_cases(output, report);
  for (const std::string& warning : report.warnings) output.recall(warning);
  const char* label = "Cite";
  for (const std::string& paper : report.citations)
    print_row(output, std::exchange(label, ""), paper);
}

void print_assumptions(Output& output, const Cluster& cluster) {
  print_row(output, "Assumed",
            fmt::format("{}, each {} at {}", counted(cluster.ranks, "rank"),
                        cluster.has_gpus ? "a GPU" : counted(cluster.threads, "CPU thread"),
                        decimal_text(cluster.gemm_rate, "FLOP/s")));
  print_row(output, "", "room for " + memory_text(cluster.memory, cluster.host_memory));
  print_row(output, "",
            fmt::format("links of {} with a latency of {:.3g} us",
                        decimal_text(cluster.bandwidth, "B/s"), cluster.latency * 1e6));
}

void print_forecast(Output& output, const Forecast& forecast) {
  print_problem(output, forecast.plan);
  print_fock(output, forecast.plan);
  if (forecast.plan.solves_ccsd) {
    print_ccsd_plan(output, forecast.plan);
    print_row(output, "",
              fmt::format("{} for {} iterations{} in FP64 that never wait: a model",
                          duration_text(forecast.ccsd_seconds), Forecast::usual_iterations,
                          forecast.plan.solves_lambda ? " of each" : ""));
  }
  const bool has_triples = !forecast.plan.method.empty();
  if (has_triples) {
    print_tiling(output, forecast.plan);
    print_row(output, "", size_text(forecast.owned_bytes) + " of it for the rank's own slices");
    print_resumed(output, forecast.plan);
  }
  print_row(output, "Fewest", counted(forecast.fewest_ranks, "rank") + " would fit");
  if (!has_triples) return;
  print_row(output, "Work",
            fmt::format("{}, with a balance of {:.1f}% (the mean rank's over the busiest's)",
                        decimal_text(forecast.flop, "FLOP"), 100 * forecast.balance));
  print_row(output, "Moved",
            decimal_text(forecast.bytes_moved, "B") + " between ranks in the loop");
  print_row(output, "Predicted",
            fmt::format("{} in all: a model, not a measurement",
                        duration_text(forecast.total_seconds())));
  print_row(output, "",
            fmt::format("{} for the load, and {} for the loop at {:.1f}% efficiency",
                        duration_text(forecast.load_seconds), duration_text(forecast.seconds),
                        100 * forecast.efficiency));
  if (forecast.simulated < 1) {
    print_row(output, "",
              fmt::format("extrapolated from {:.2g}% of the tasks", 100 * forecast.simulated));
  }
}

}  // namespace tercet::cli
