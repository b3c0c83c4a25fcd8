#pragma once

#include "plan/plan.hpp"

namespace tercet {

struct Speeds {
  double gemm_rate;  ///< Counted flop per second, in a large job.
  double bandwidth;  ///< Bytes per second into a rank, and as many out of it.
  double latency;    ///< Seconds per message.
};

struct Simulation {
  double seconds = 0;
  double bytes_moved = 0;
  double balance = 1;
  double share_simulated = 1;
};

/// Follows the schedules of all ranks through a model of the loop. A step lasts as long as its
/// slowest rank computes or its busiest link carries early fetches; late fetches and the ranks'
/// agreeing add to that. A long job is cut short, and its rest taken to go like its start.
Simulation simulate(const Plan& plan, const Speeds& speeds);

}  // namespace tercet
