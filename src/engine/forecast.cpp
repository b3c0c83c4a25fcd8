#include "engine/forecast.hpp"

#include <algorithm>
#include <numeric>

#include "checkpoint/checkpointer.hpp"
#include "checks/orbital_input.hpp"
#include "device/profiles.hpp"
#include "engine/methods.hpp"
#include "engine/prelude.hpp"
#include "engine/reporting.hpp"
#include "engine/request.hpp"
#include "engine/resuming.hpp"
#include "input/shape.hpp"
#include "plan/cost.hpp"
#include "plan/simulation.hpp"
#include "transport/transport.hpp"

namespace tercet {
namespace {

Machine machine_of(const Cluster& cluster, const Options& options) {
  // The scratch folder may be one that only the compute nodes have.
  const Index disk = options.scratch.empty() ? 0 : unlimited_memory;
  return {.ranks = cluster.ranks,
          .threads = cluster.threads,
          .profile = cluster.has_gpus
                         ? gpu_profile()
                         : cpu_profile(cluster.threads, options.cpu_gemm == CpuGemm::automatic),
          .memory = cluster.memory,
          .host_memory = cluster.has_gpus ? cluster.host_memory : 0,
          .disk = disk,
          .cache = options.cache,
          .overlap = options.overlap};
}

std::optional<Ledger> resumable(Source& source, const Options& options) {
  if (options.solve_ccsd) return {};  // Only t1 would tell which checkpoint is this job's.
  checks::OrbitalInput input;
  std::optional<Ledger> saved = peek_at_checkpoint(options, [&] {
    input = checks::read_orbitals(source, Communicator(), options);
    return identity_of(source.sizes(), possible_recipes(source, options).front(),
                       input.fingerprint);
  });
  const bool fits =
      saved && obstacle_to_resuming(*saved, options, input.labels_fingerprint).empty();
  return fits ? saved : std::nullopt;
}

/// Between those that the triples alone need and those of `machine`, which suffice.
int fewest_with_prelude(const Source& source, const Options& options, const Labels& labels,
                        Methods methods, const Constraints& constraints, Machine machine) {
  const auto is_too_few = [&](int ranks) {
    machine.ranks = ranks;
    try {
      const Prelude prelude(source, options, labels, machine);
      return options.triples && !find_plans(methods, prelude.left, constraints);
    } catch (const MemoryError&) {
      return true;
    }
  };
  const int least = options.triples ? fewest_ranks(methods, machine, constraints) : 1;
  if (!options.solve_ccsd && !makes_intermediates(source, options)) return least;
  int few = least - 1;
  int enough = machine.ranks;
  while (few + 1 < enough)
    (is_too_few(std::midpoint(few, enough)) ? few : enough) = std::midpoint(few, enough);
  return enough;
}

double gain_of_low_precision(const Plans& plans) {
  const double tasks = real(plans.exact.layout.task_count());
  return estimated_seconds(plans.exact, tasks) / estimated_seconds(plans.first(), tasks);
}

double share_left(const Layout& layout, std::span<const FinishedTask> finished) {
  const double all = layout.method().flop();
  const double left = all - layout.flop(finished);
  return left > 0 ? left / all : 0;
}

}  // namespace

Forecast forecast(Source& source, const Options& given, const Cluster& cluster) {
  const Options options = as_recorded(given, source.calculation());
  const Sizes sizes = source.sizes();
  validate(options, sizes);
  Forecast result;
  result.plan.backend = cluster.has_gpus ? "cuda" : "cpu";
  const bool takes_nccl = cluster.has_gpus && options.transport == TransportChoice::automatic;
  result.plan.transport = transport_name(takes_nccl ? TransportChoice::nccl : options.transport);
  describe(sizes, result.plan);
  describe(calculation_for(options, source.calculation()), options, result.plan);
  if (is_empty(sizes)) {
    result.plan.ranks = cluster.ranks;
    result.fewest_ranks = 1;
    return result;
  }

  const std::optional<Ledger> saved = resumable(source, options);
  const auto methods = possible_methods(source, saved ? as_begun(options, *saved) : options);
  const Constraints constraints = saved ? constraints_of(options, *saved) : constraints_of(options);
  const Machine machine = machine_of(cluster, options);
  const Labels labels = labels_to_use(read_labels(source), sizes, options.symmetry);
  const Prelude prelude(source, options, labels, machine);
  result.fewest_ranks = fewest_with_prelude(source, options, labels, methods, constraints, machine);
  if (prelude.ccsd) {
    describe(prelude, sizes, result.plan);
    result.plan.ranks = cluster.ranks;
    result.plan.precision = options.precision;
    double flop = Forecast::usual_iterations * result.plan.ccsd_flop;
    if (prelude.lambda) flop += prelude.lambda->flop(Forecast::usual_iterations);
    result.ccsd_seconds = flop / (cluster.ranks * cluster.gemm_rate);
  }
  if (!options.triples) return result;
  const Plans plans = make_plans(methods, prelude.left, constraints);
  describe(plans, result.plan);
  result.plan.pool_bytes += machine.memory - prelude.left.memory;
  if (result.plan.transport == transport_name(TransportChoice::nccl) && cluster.ranks > 1 &&
      plans.exact.scratch_bytes() > 0) {
    result.plan.transport = transport_name(TransportChoice::mpi);
  }
  result.owned_bytes = plans.first().owned_bytes();
  result.flop = result.plan.flop;

  const double rate = cluster.gemm_rate * gain_of_low_precision(plans);
  const Simulation run = simulate(plans.first(), {rate, cluster.bandwidth, cluster.latency});
  result.balance = run.balance;
  result.simulated = run.share_simulated;
  if (run.seconds > 0)
    result.efficiency = std::min(1.0, result.flop / (cluster.ranks * rate * run.seconds));

  double left = 1;
  if (saved && saved->tiles == plans.exact.layout.tile_count()) {
    const std::vector<FinishedTask>& finished = plans.low ? saved->low : saved->exact;
    result.plan.tasks_resumed = std::ssize(finished);
    left = share_left(plans.exact.layout, finished);
  }
  result.bytes_moved = left * run.bytes_moved;
  result.load_seconds = machine.profile.start_seconds + estimated_load_seconds(plans.exact) +
                        (plans.low ? 2 : 1) * machine.profile.warm_up_seconds;
  result.seconds = left * run.seconds + (plans.low ? estimated_sample_seconds(plans) : 0);
  return result;
}

}  // namespace tercet
