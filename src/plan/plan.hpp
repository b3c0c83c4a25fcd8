#pragma once

#include <optional>

#include "base/index.hpp"
#include "plan/distribution.hpp"
#include "plan/layout.hpp"
#include "plan/machine.hpp"

namespace tercet {

/// How a rank keeps the slices of one family. Its own blocks lie in the pool or, past `in_pool`, in
/// the host tier. It uses a whole slice of its own in place, and brings any other into a slot.
struct Storage {
  Distribution distribution;
  Index in_pool = 0;  ///< Bytes.
  Index slots = 0;
  Index slots_for_all = 0;  ///< With so many, no slice is ever evicted.

  Index pool_offset = 0;
  Index host_offset = 0;
  Index slots_offset = 0;
};

/// Where a block is kept for good.
struct Home {
  int rank = 0;
  bool on_host = false;
  Index offset = 0;  ///< Bytes into the pool or the host tier.
};

/// A part of the pool.
struct Region {
  Index offset = 0;
  Index bytes = 0;
};

/// Tiles, owners and the pool's layout: the same on every rank, and a pure function of its inputs.
struct Plan {
  /// The energies of so many tasks stay in the back end between two collections.
  static constexpr Index energy_capacity = 16'384;

  Layout layout;
  Machine machine;
  PerFamily<Storage> storage{};
  Index batch = 1;  ///< The most tasks in a step.
  /// The cache holds the slices of a cube of tasks about this long.
  double reach = 1;
  /// The tasks that a worker has under way. More than one only if the plan holds everything.
  int lanes = 1;

  Region products{};  ///< The GEMMs' results: one such region for each worker's lane.
  Region kept{};      ///< A fragment's W: likewise.
  Region orbitals{};  ///< ε, t1 and the Fock block.
  Region workspace{};
  Region spare{};
  // For an adjoint: the derivatives by the products and by each R of a task, and a step's energies.
  Region adjoint_products{};  ///< A closed shell's take the place of the products.
  Region adjoint_rights{};
  Region adjoint_energies{};
  Index sum_bytes = 0;  ///< Of its SumPlaces, which lie beside the pool and outlive it.
  Index pool_bytes = 0;
  Index host_bytes = 0;

  [[nodiscard]] bool is_exact() const { return layout.packing.element_bytes == sizeof(double); }
  /// No block lies on another rank or in a host tier.
  [[nodiscard]] bool is_in_one_pool() const { return machine.ranks == 1 && host_bytes == 0; }
  /// The host tier, if it is on a disk.
  [[nodiscard]] Index scratch_bytes() const { return machine.spills_to_disk ? host_bytes : 0; }
  [[nodiscard]] Distribution::Cut cut(Slice slice) const {
    return storage[slice.family].distribution.cut(layout, slice);
  }
  [[nodiscard]] Home home(Slice slice, Index block) const;
  /// The slice's offset in the pool, if `rank` can use it where it keeps it, or if it is empty.
  [[nodiscard]] std::optional<Index> resident(Slice slice, int rank) const;
  /// Whether every rank has room for all stored slices, so that none need move inside the loop.
  [[nodiscard]] bool holds_everything() const;
  /// The blocks of one rank, in the pool and in the host tier.
  [[nodiscard]] Index owned_bytes() const;
};

/// The most slices of a family that one task needs.
int slices_per_task(const Method& method, Family family);

/// Lays out the pool, giving what is left of the memory to the cache. Nothing if it does not fit.
std::optional<Plan> fit(const Layout& layout, const Machine& machine);

/// The least `Machine::memory` with which `fit` succeeds.
double least_memory(const Layout& layout, const Machine& machine);

/// A part of that which is quick to find, and the same on any number of ranks.
double buffer_bytes(const Layout& layout, const Machine& machine);

}  // namespace tercet
