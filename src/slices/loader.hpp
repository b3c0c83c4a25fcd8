#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "checks/inspector.hpp"
#include "comm/communicator.hpp"
#include "input/source.hpp"
#include "slices/destination.hpp"
#include "slices/wanted.hpp"

namespace tercet {

struct LoadRequest {
  Scales scales;
  Wanted wanted;
  /// Also look for a converter's mistakes. A later load needs only its fingerprint to agree.
  bool inspects = true;
  /// Collective. Asked between slabs.
  std::function<bool()> should_stop;
  std::optional<bool> places{};  ///< As in `Experiment`.
};

/// The same on all ranks, but for `bytes_sent`.
struct Loaded {
  bool is_whole = false;  ///< It was not stopped.
  std::uint64_t fingerprint = 0;
  double largest_amplitude = 0;
  double largest_integral = 0;
  checks::Findings findings;
  Index bytes_sent = 0;
};

/// Fills every rank's blocks, which must be zero. Collective. Throws InputError on all ranks.
/// Beside a vertex, `source` must have the integrals that `tensors_to_load` names.
Loaded load(Source& source, const checks::OrbitalInput& input, const LoadRequest& request,
            const Destination& to, const Communicator& comm);

}  // namespace tercet
