#pragma once

#include <optional>
#include <string>

#include "comm/communicator.hpp"
#include "tercet/options.hpp"

namespace tercet::bench {

/// The rate of a large DGEMM by the vendor's library.
struct Yardstick {
  Index size = 0;
  double rate = 0;  ///< Flop per second, summed over the ranks.
  bool is_gpu = false;
  std::string library;
};

/// Multiplies on all ranks at once for about `seconds`, with the device and threads that a run
/// with `options` would take, and frees all that it took. Collective.
Yardstick measure_dgemm(Options options, std::optional<Index> size, double seconds,
                        const Communicator& comm);

}  // namespace tercet::bench
