#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "input/source.hpp"
#include "tercet/options.hpp"
#include "tercet/report.hpp"

namespace tercet {

/// Computes the triples energy. Collective; all ranks get the same report.
///
/// With `sample_flop`, it runs only an even sample of the tasks that holds about so much counted
/// work, and reports its rate.
Report run(Source& source, const Options& options, Communicator& comm, const Observer& observer,
           std::optional<double> sample_flop = {});

}  // namespace tercet
