#pragma once

#include "checks/inspector.hpp"
#include "comm/communicator.hpp"
#include "engine/prelude.hpp"
#include "input/source.hpp"
#include "mixed/sample.hpp"
#include "plan/planner.hpp"
#include "tercet/report.hpp"

namespace tercet {

/// What the sweeps of one rank have done and spent so far.
struct Tally {
  Index tasks = 0;
  double flop = 0;
  double load_seconds = 0;
  double warmup_seconds = 0;
  double loop_seconds = 0;
  double wait_seconds = 0;
  Index bytes_sent = 0;
  Index bytes_sent_in_loop = 0;
};

void describe(const Sizes& sizes, Report& report);
/// Enters the method's name, and what the input records.
void describe(const Calculation& calculation, const Options& options, Report& report);
/// Enters the method, its work, the tiles and the memory.
void describe(const Plans& plans, Report& report);
/// Likewise for CCSD and any Λ.
void describe(const Prelude& prelude, const Sizes& sizes, Report& report);
/// Beside the pools that hold `held` bytes.
void describe(const solver::LambdaPlan& plan, Index held, Report& report);

/// Enters what follows from the input.
void enter_findings(const checks::Findings& findings, const Calculation& calculation,
                    Report& report);

/// Enters work, times and bytes. Only the first sweep counts as work: the sample of a mixed run
/// adds to the time and the bytes alone. Collective.
void enter_costs(const Tally& first_sweep, const Tally& all_sweeps, double setup_seconds,
                 double sample_seconds, const Communicator& comm, Report& report);

/// Makes the report complete, with the energies of one cell. Throws InputError if the energy is not
/// finite.
void enter_result(Estimate result, const Options& options, const Calculation& calculation,
                  const checks::Findings& findings, Report& report);

}  // namespace tercet
