#pragma once

#include "device/profile.hpp"

namespace tercet {

constexpr Index unlimited_memory = Index{1} << 62;

/// What every rank has, and how it is to be used.
struct Machine {
  int ranks = 1;
  int threads = 1;
  Profile profile{};
  Index memory = 0;
  Index host_memory = 0;
  Index disk = 0;  ///< Room in the scratch folder.
  bool cache = true;
  bool overlap = true;
  bool spills_to_disk = false;  ///< The host tier is a file, of which memory is only a cache.

  [[nodiscard]] constexpr Index host_tier() const { return spills_to_disk ? disk : host_memory; }
  /// As an adjoint uses it. Its tasks add to the same sums, so it takes one at a time, with all
  /// threads in each general product. No slice moves beside those: CUDA loads a kernel at its first
  /// launch, which can deadlock beside a waiting NCCL kernel.
  [[nodiscard]] constexpr Machine for_adjoint() const {
    Machine machine = *this;
    machine.overlap = machine.profile.exact.in_slivers = false;
    machine.profile.start_flop *= profile.workers;
    machine.profile.streaming = profile.general_streaming;
    machine.profile.spill_depth = 0;  // Products that fit a cache are too small to share.
    machine.profile.workers = machine.profile.lanes = 1;
    return machine;
  }
  /// With the disk for a host tier, if that holds more.
  [[nodiscard]] constexpr Machine at_its_largest() const {
    Machine largest = *this;
    largest.spills_to_disk = disk > host_memory;
    return largest;
  }
};

}  // namespace tercet
