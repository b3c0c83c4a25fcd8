#include "engine/reporting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/results.hpp"

namespace tercet {
namespace {

std::vector<std::string> citations(const Options& options, const checks::Findings& findings) {
  std::vector<std::string> all;
  if (options.solve_ccsd)
    all.emplace_back("CCSD: Purvis and Bartlett, J. Chem. Phys. 76, 1910 (1982)");
  for (const CorrectionSpec* spec : Corrections::of(options).specs()) {
    for (const char* paper : spec->papers) {
      if (paper != nullptr && options.triples)
        all.push_back(fmt::format("{}: {}", spec->name, paper));
    }
  }
  if (!findings.is_hartree_fock && options.triples) {
    all.emplace_back(
        "ROHF and other orbitals with a Fock term: Watts, Gauss and Bartlett, J. Chem. Phys. 98, "
        "8718 (1993)");
  }
  all.emplace_back("the program: The tercet developers, tercet " TERCET_VERSION);
  return all;
}

void describe(const Group& group, Report& report) {
  report.group = fmt::format("{}", fmt::join(group.orders(), ","));
  if (group.size() == 1) report.point_group.clear();
}

}  // namespace

void describe(const Sizes& sizes, Report& report) {
  report.reference = sizes.reference;
  report.no = sizes.no;
  report.nv = sizes.nv;
  report.no_beta = sizes.no_beta;
  report.nv_beta = sizes.nv_beta;
}

void describe(const Calculation& calculation, const Options& options, Report& report) {
  report.method = options.triples ? method_of(options).name : "";
  report.total_method = options.triples ? method_of(options).total : method_of(options).parent;
  report.solves_ccsd = options.solve_ccsd;
  report.solves_lambda = solves_lambda(options);
  report.cells = calculation.cells.value_or(1);
  report.program = calculation.program;
  report.molecule = calculation.molecule;
  report.basis = calculation.basis;
  report.frozen = calculation.frozen;
  report.point_group = calculation.point_group;
  report.energy_scf = calculation.energy_scf;
  report.energy_fno = calculation.energy_fno;
}

void describe(const Plans& plans, Report& report) {
  const Layout& layout = plans.first().layout;
  const Method& method = layout.method();
  report.naux = method.naux;
  report.is_complex = method.is_complex;
  report.has_fock = method.has_fock;
  report.flop = method.flop();
  describe(method.group, report);
  const double without_labels = method.without_labels().flop();
  report.work_saved = without_labels > 0 ? 1 - method.flop() / without_labels : 0;
  report.ranks = plans.exact.machine.ranks;
  report.threads = plans.exact.machine.threads;
  report.precision = plans.low ? Precision::mixed : Precision::fp64;
  report.tile = layout.tile;
  report.occupied_tile = layout.occupied_tile;
  report.tasks = layout.task_count();
  report.pool_bytes = plans.pool_bytes();
  report.scratch_bytes = std::max(plans.exact.scratch_bytes(), plans.first().scratch_bytes());
  report.host_bytes =
      std::max(plans.exact.host_bytes, plans.first().host_bytes) - report.scratch_bytes;
}

void describe(const Prelude& prelude, const Sizes& sizes, Report& report) {
  const solver::CcsdPlan& plan = prelude.ccsd.value();
  const tensor::Arrangement& memory = *plan.arrangement;
  report.naux = sizes.naux;
  report.is_complex = plan.indices->is_complex;
  describe(plan.indices->group, report);
  report.ccsd_flop = plan.flop();
  report.ccsd_pool_bytes = memory.working.pool + memory.results.pool;
  report.ccsd_host_bytes = memory.working.host + memory.results.host;
  if (prelude.lambda) describe(*prelude.lambda, memory.results.pool, report);
}

void describe(const solver::LambdaPlan& plan, Index held, Report& report) {
  const tensor::Arrangement& memory = *plan.arrangement;
  report.lambda_pool_bytes = held + memory.working.pool + memory.results.pool;
  report.lambda_host_bytes = memory.working.host + memory.results.host;
}

void enter_findings(const checks::Findings& findings, const Calculation& calculation,
                    Report& report) {
  report.energy_ccsd = findings.energy_ccsd;
  report.energy_mp2 = findings.energy_mp2;
  report.t1_diagnostic =
      calculation.t1_diagnostic ? calculation.t1_diagnostic : findings.t1_diagnostic;
}

void enter_costs(const Tally& first_sweep, const Tally& all_sweeps, double setup_seconds,
                 double sample_seconds, const Communicator& comm, Report& report) {
  using Op = Communicator::Op;
  constexpr std::string_view what = "the end";
  const auto sum = [&](auto value) { return comm.reduced(Op::sum, value, what); };
  const auto most = [&](double value) { return comm.reduced(Op::max, value, what); };
  report.tasks_done = sum(first_sweep.tasks);
  report.setup_seconds = most(setup_seconds);
  report.load_seconds = most(first_sweep.load_seconds);
  report.warmup_seconds = most(first_sweep.warmup_seconds);
  report.seconds = most(first_sweep.loop_seconds + sample_seconds);
  const double flop = sum(first_sweep.flop);
  report.gflops = flop > 0 ? flop / report.seconds / 1e9 : 0;
  const double waited = all_sweeps.wait_seconds;
  report.wait_seconds = {-most(-waited), sum(waited) / comm.size(), most(waited)};
  report.bytes_sent = sum(all_sweeps.bytes_sent);
  report.bytes_sent_in_loop =
      sum(first_sweep.bytes_sent_in_loop + all_sweeps.bytes_sent - first_sweep.bytes_sent);
}

void enter_result(Estimate result, const Options& options, const Calculation& calculation,
                  const checks::Findings& findings, Report& report) {
  require_finite(result.energy);
  const double cells = real(report.cells);
  for (const auto member : Energy::members) result.energy.*member /= cells;
  for (double& part : result.parts) part /= cells;
  report.complete = true;
  report.citations = citations(options, findings);
  const double energy = result.energy.*method_of(options).energy;
  if (options.triples) report.energy = energy;
  if (options.triples) report.energy_t = result.energy.t;
  if (options.triples && report.reference == Reference::unrestricted) {
    report.energy_aaa = result.parts[0];
    report.energy_aab = result.parts[1];
    report.energy_abb = result.parts[2];
    report.energy_bbb = result.parts[3];
  }
  if (Corrections::of(options).ct) report.energy_ct = result.energy.ct;
  if (options.bracket_t) report.energy_bracket_t = result.energy.bracket_t;
  if (options.precision == Precision::mixed)
    report.error_estimate = calculation.ccsd_error.value_or(0) + result.error / cells;
  const auto ccsd = calculation.energy_ccsd ? calculation.energy_ccsd : report.energy_ccsd;
  if (!report.energy_scf || !ccsd || method_of(options).projects) return;
  report.energy_total = *report.energy_scf + *ccsd + report.energy_fno.value_or(0) + energy;
}

}  // namespace tercet
