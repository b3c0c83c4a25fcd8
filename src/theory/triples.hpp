#pragma once

#include "theory/lambda.hpp"

namespace tercet::theory {

/// From the derivatives of (T) by what its loop reads, to those by t, the Fock matrix and the
/// vertex. They are added to the adjoints of `Lambda`, which must hold nothing else.
struct TriplesAdjoint {
  /// A derivative as the loop leaves it, without its symmetry, and the rows that pass it on.
  struct Passage {
    BlockTensor from;
    Table table;
  };

  TriplesAdjoint(const Indices& x, const Lambda& lambda);

  Passage doubles;  ///< By t2[aibj].
  Passage pphh;     ///< By ⟨ab|ij⟩ as [aibj], antisymmetrised in an open shell.
  Passage hhhp;     ///< By −⟨ji|la⟩ as [ailj], likewise.

  /// The loop takes the Fock matrix to be diagonal. But (T) does not change when the occupied or
  /// the virtual orbitals are rotated, so the derivative by f[pq] must make up for those by all
  /// other input: Bozkaya and Sherrill, J. Chem. Phys. 147, 044104 (2017). This runs last.
  Table off_diagonal;
  /// For the occupied and the virtual orbitals: ε[p] − ε[q], and anything but 0 where p = q.
  std::array<BlockTensor, 2> gaps;
};

}  // namespace tercet::theory
