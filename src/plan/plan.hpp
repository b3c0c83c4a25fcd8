#pragma once

#include <optional>

#include "base/index.hpp"
#include "plan/layout.hpp"

namespace tercet {

/// What every rank has, and how it is to be used.
struct Machine {
  int ranks = 1;
  bool is_gpu = false;
  int threads = 1;
  bool has_panel_kernel = false;  ///< A CPU that multiplies with tercet's own kernel.
  Index memory = 0;
  Index host_memory = 0;
  bool cache = true;
  bool overlap = true;
};

/// How the slices of one kind are kept. Each is cut into equal blocks, and the blocks are dealt to
/// the ranks in turn. A rank keeps its blocks in the pool or, past `in_pool`, in the host tier. It
/// uses a whole slice of its own in place, and brings any other into one of the slots.
struct Shelf {
  Index slices = 0;
  Index blocks_per_slice = 1;
  Index block_bytes = 0;
  bool is_made = false;  ///< From the vertex, so nobody owns it.
  Index owned = 0;       ///< The most blocks that a rank owns.
  Index in_pool = 0;
  Index slots = 0;
  Index slots_for_all = 0;  ///< With so many, no slice is ever evicted.

  Index pool_offset = 0;
  Index host_offset = 0;
  Index slots_offset = 0;

  [[nodiscard]] Index slice_bytes() const { return blocks_per_slice * block_bytes; }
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
  /// The energies of so many tasks stay in the pool between two collections.
  static constexpr Index energy_capacity = 16'384;

  Layout layout;
  Machine machine;
  PerKind<Shelf> shelves{};
  Index batch = 1;  ///< The most tasks in a step.
  /// The cache holds the slices of a cube of tasks about this long.
  double reach = 1;

  Region products{};  ///< The GEMMs' results: one such region per thread on a CPU.
  Region orbitals{};  ///< ε, t1 and the Fock block.
  Region energies{};
  Region workspace{};  ///< For cuBLAS and the energy kernel's partial sums.
  Region scratch{};    ///< For the transport's sums.
  Index pool_bytes = 0;
  Index host_bytes = 0;

  [[nodiscard]] Home home(Slice slice, Index block) const;
  /// The slice's offset in the pool, if `rank` can use it where it keeps it.
  [[nodiscard]] std::optional<Index> resident(Slice slice, int rank) const;
  /// Whether every rank has room for all stored slices, so that none need move inside the loop.
  [[nodiscard]] bool holds_everything() const;
  /// The blocks of one rank, in the pool and in the host tier.
  [[nodiscard]] Index owned_bytes() const;
};

/// Lays out the pool, giving what is left of the memory to the cache. Nothing if it does not fit.
std::optional<Plan> fit(const Layout& layout, const Machine& machine);

/// The least `Machine::memory` with which `fit` succeeds.
double least_memory(const Layout& layout, const Machine& machine);

/// The bytes of one `Plan::products`.
double product_bytes(const Layout& layout);

}  // namespace tercet
