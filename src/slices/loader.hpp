#pragma once

#include <cstdint>
#include <functional>

#include "backend/device.hpp"
#include "comm/communicator.hpp"
#include "input/source.hpp"
#include "slices/wanted.hpp"

namespace tercet {

struct LoadRequest {
  Scales scales;
  Wanted wanted;
  /// Check the tensors and take their fingerprint. A second load can do without.
  bool inspects = true;
  /// Collective. Asked between slabs.
  std::function<bool()> should_stop;
};

/// The same on all ranks, but for `bytes_sent`.
struct Loaded {
  bool is_whole = false;  ///< It was not stopped.
  std::uint64_t fingerprint = 0;
  double largest_amplitude = 0;
  double largest_integral = 0;
  Index bytes_sent = 0;
};

/// Fills every rank's blocks. Each rank reads a contiguous part of each tensor, slab by slab, and
/// sends the pieces to their owners. Collective. Throws InputError on all ranks.
Loaded load(Source& source, const LoadRequest& request, const Plan& plan, Device& device,
            Backend& backend, const Communicator& comm);

}  // namespace tercet
