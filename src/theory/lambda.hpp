#pragma once

#include "theory/ccsd.hpp"

namespace tercet::theory {

/// Λ and the derivatives of CCSD's energy E, which follow from the tables of `Ccsd` by their
/// adjoint. Λ makes the Lagrangian E + Λ·r stationary in t, so that its derivatives by the Fock
/// matrix and the vertex at fixed t are those of E.
struct Lambda {
  Lambda(const Indices& x, Stored stored, bool differentiates);

  Ccsd ccsd;
  Amplitudes l;  ///< To first order they are t.

  /// These start as zero, or as the adjoints of a term that is added to E, such as (T). Only with
  /// `differentiates` are the last two kept.
  Amplitudes d_t;
  Fock d_fock;
  Vertex d_vertex;

  Table intermediates;  ///< Once, from t.
  Table residuals;      ///< `ccsd.r` for l, which `ccsd.step` turns into a step.
  /// Adds to `d_fock` and `d_vertex`, of which only the part that is symmetric in p and q counts.
  Table derivatives;

  std::vector<BlockTensor> kept;
};

}  // namespace tercet::theory
