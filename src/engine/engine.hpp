#pragma once

#include <functional>
#include <optional>

#include "checkpoint/ledger.hpp"
#include "comm/communicator.hpp"
#include "input/source.hpp"
#include "tercet/options.hpp"
#include "tercet/report.hpp"

namespace tercet {

class Context;

/// What only benchmarks and tests ask of a run.
struct Experiment {
  /// Run an even sample of the tasks that holds about so much counted work.
  std::optional<double> sample_flop{};
  /// Gets the energy of every finished task.
  Ledger* ledger = nullptr;
  /// Whether both precisions may come from one load, if not as the device says.
  std::optional<bool> shares_load{};
  /// Whether each rank places all slabs on its device, in place of packets, if not as pays best.
  std::optional<bool> places{};
  /// Differentiate the tasks of plain, real (T) from a vertex, and drop the derivatives.
  bool has_adjoint = false;
};

/// Takes the report on every rank while the checkpoint still exists. If it throws, that stays.
using Delivery = std::function<void(const Report&)>;

/// Computes the triples energy, after CCSD if that is to be solved. Collective; all ranks get the
/// same report. `served` is from `Context::serve`.
Report run(Source& source, const Options& given, Communicator& comm, const Observer& observer,
           const Experiment& experiment = {}, const Delivery& deliver = {},
           Context* served = nullptr);

}  // namespace tercet
