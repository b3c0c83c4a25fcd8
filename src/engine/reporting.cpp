#include "engine/reporting.hpp"

#include <algorithm>

#include "engine/results.hpp"
#include "plan/task_order.hpp"

namespace tercet {

void describe(const Plans& plans, Report& report) {
  const Layout& layout = plans.first().layout;
  report.no = layout.problem.no;
  report.nv = layout.problem.nv;
  report.naux = layout.problem.naux;
  report.is_complex = layout.problem.is_complex;
  report.ranks = plans.exact.machine.ranks;
  report.threads = plans.exact.machine.threads;
  report.precision = plans.rough ? Precision::mixed : Precision::fp64;
  report.tile = layout.virtuals.size;
  report.occupied_tile = layout.occupied.size;
  report.tasks = TaskOrder(layout.virtuals.count()).count();
  report.pool_bytes = std::max(plans.exact.pool_bytes, plans.first().pool_bytes);
  report.host_bytes = std::max(plans.exact.host_bytes, plans.first().host_bytes);
}

void enter_costs(const Tally& first_pass, const Tally& all_passes, double setup_seconds,
                 double sample_seconds, const Communicator& comm, Report& report) {
  using Op = Communicator::Op;
  constexpr std::string_view what = "the end";
  const auto sum = [&](auto value) { return comm.reduced(Op::sum, value, what); };
  const auto most = [&](double value) { return comm.reduced(Op::max, value, what); };
  report.tasks_done = sum(first_pass.tasks);
  report.setup_seconds = most(setup_seconds);
  report.load_seconds = most(first_pass.load_seconds);
  report.warmup_seconds = most(first_pass.warmup_seconds);
  report.seconds = most(first_pass.loop_seconds + sample_seconds);
  const double flop = sum(first_pass.flop);
  report.gflops = flop > 0 ? flop / report.seconds / 1e9 : 0;
  const double waited = all_passes.wait_seconds;
  report.wait_seconds = {-most(-waited), sum(waited) / comm.size(), most(waited)};
  report.bytes_sent = sum(all_passes.bytes_sent);
  report.bytes_sent_in_loop =
      sum(first_pass.bytes_sent_in_loop + all_passes.bytes_sent - first_pass.bytes_sent);
}

void enter_result(const Estimate& result, const Options& options, Report& report) {
  require_finite(result.energy);
  report.complete = true;
  report.energy_t = result.energy.t;
  if (options.ct) report.energy_ct = result.energy.ct;
  if (options.precision == Precision::mixed) report.error_estimate = result.error;
}

}  // namespace tercet
