#pragma once

#include "plan/plan.hpp"

namespace tercet {

/// A rough model of the time that `tasks` tasks take, good only for ranking plans of one job.
double estimated_seconds(const Plan& plan, double tasks);

/// Likewise for a load, which takes as long in either precision. `plan` is the one in FP64.
double estimated_load_seconds(const Plan& plan);

/// How many times slower the counted work goes than in a large job. Few orbitals, labels and ragged
/// tiles make the GEMMs small, shallow or padded.
double slowdown_by_shapes(const Plan& plan);

}  // namespace tercet
