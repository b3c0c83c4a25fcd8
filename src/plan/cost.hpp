#pragma once

#include "plan/plan.hpp"

namespace tercet {

/// A rough model of the time that `tasks` tasks take, good only for ranking plans of one job.
double estimated_seconds(const Plan& plan, double tasks);

}  // namespace tercet
