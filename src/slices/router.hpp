#pragma once

#include <span>
#include <vector>

#include "backend/orbitals.hpp"
#include "input/parts.hpp"
#include "plan/offsets.hpp"
#include "plan/plan.hpp"
#include "slices/packet_list.hpp"
#include "slices/wanted.hpp"

namespace tercet {

/// Cuts slabs into packets, and addresses each to its owner.
class Router {
 public:
  Router(const Plan& plan, const Wanted& wanted);

  /// About how many elements of a tensor go into one packet, where its lines have this length.
  [[nodiscard]] Index packet_length(Index line) const;

  /// Fills a list for each thread with the packets of one use of the slabs, their values times
  /// `scale`.
  void route(std::span<const Slab> slabs, const Use& use, double scale,
             std::span<PacketList> lists) const;

 private:
  class Walk;
  /// Where a slice goes. It has no block if it is not kept or not wanted.
  struct Target {
    Distribution::Cut cut;
    Home first_home;
  };

  const Plan& plan_;
  PerFamily<std::vector<Target>> targets_;
  Offsets offsets_;
};

}  // namespace tercet
