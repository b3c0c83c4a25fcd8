#include "engine/forecast.hpp"

#include "engine/problem_setup.hpp"
#include "engine/reporting.hpp"
#include "plan/simulation.hpp"
#include "transport/transport.hpp"

namespace tercet {

Forecast forecast(const Source& source, const Options& options, const Cluster& cluster) {
  const Sizes sizes = source.sizes();
  validate(options, sizes);
  Forecast result;
  result.plan.backend = cluster.has_gpus ? "cuda" : "cpu";
  const bool takes_nccl = cluster.has_gpus && options.transport == TransportChoice::automatic;
  result.plan.transport = transport_name(takes_nccl ? TransportChoice::nccl : options.transport);
  if (sizes.no == 0 || sizes.nv == 0) {
    result.plan.no = sizes.no;
    result.plan.nv = sizes.nv;
    result.plan.ranks = cluster.ranks;
    result.fewest_ranks = 1;
    return result;
  }

  const Machine machine{.ranks = cluster.ranks,
                        .is_gpu = cluster.has_gpus,
                        .threads = cluster.threads,
                        .has_panel_kernel = options.cpu_gemm == CpuGemm::automatic,
                        .memory = cluster.memory,
                        .host_memory = cluster.has_gpus ? cluster.host_memory : 0,
                        .cache = options.cache,
                        .overlap = options.overlap};
  const std::vector<Problem> problems = possible_problems(source, options);
  const Plans plans = plan_first_that_fits(problems, machine, wishes_of(options));
  describe(plans, result.plan);
  result.fewest_ranks = fewest_ranks(problems.back(), machine, wishes_of(options));
  result.owned_bytes = plans.first().owned_bytes();
  result.flop = plans.exact.layout.problem.flop();

  const Simulation run =
      simulate(plans.first(), {cluster.gemm_rate, cluster.bandwidth, cluster.latency});
  result.balance = run.balance;
  result.bytes_moved = run.bytes_moved;
  result.seconds = run.seconds;
  result.simulated = run.share_simulated;
  result.efficiency = result.flop / (cluster.ranks * cluster.gemm_rate * run.seconds);
  return result;
}

}  // namespace tercet
