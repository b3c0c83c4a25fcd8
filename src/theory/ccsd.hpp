#pragma once

#include "theory/vertex.hpp"

namespace tercet::theory {

/// t1 and t2, or anything of their shape.
struct Amplitudes {
  Amplitudes(const Indices& x, const std::string& name);

  BlockTensor singles, doubles;
};

/// Writes the part of `from` that has the symmetry of t2.
Table symmetrised(const Indices& x, const BlockTensor& to, const BlockTensor& from);

struct Fock {
  Fock(const Indices& x, const std::string& name)
      : oo(x.tensor(name + "oo", "ij")),
        ov(x.tensor(name + "ov", "ia")),
        vo(x.tensor(name + "vo", "ai")),
        vv(x.tensor(name + "vv", "ab")) {}

  BlockTensor oo, ov, vo, vv;

  [[nodiscard]] std::vector<BlockTensor> blocks() const { return {oo, ov, vo, vv}; }
};

/// Which of the integrals with three or four virtual indices are made once. The rest are made in
/// every iteration, a tile at a time. With `none` they hold t1, and otherwise they never change.
enum class Stored { none, none_but_constant, vvvv, both };

/// CCSD with t1 folded into the vertex and the Fock matrix, which leaves the equations of CCD:
/// Koch, Christiansen, Kobayashi, Jørgensen and Helgaker, Chem. Phys. Lett. 228, 233 (1994).
struct Ccsd {
  Ccsd(const Indices& x, Stored stored);

  Vertex vertex;
  Fock fock;
  BlockTensor gaps;  ///< [ai]: what a step divides by, for one electron.
  BlockTensor ones;  ///< [ai]

  Amplitudes t;
  Amplitudes r;
  /// The doubles with their spins summed: 2 t2[aibj] − t2[ajbi], or in spin orbitals t2 itself.
  BlockTensor u;
  BlockTensor field, y;
  /// The energy is the real part of their sum. Each is conj(x) y, for two tensors of one shape.
  std::vector<tensor::Expression> products;

  Table integrals;    ///< Once.
  Table first_order;  ///< r for t = 0.
  Table energy;       ///< u, y and the field.
  Table residuals;    ///< r, after `energy`.
  Table step;         ///< Turns r into a Jacobi step.

  /// All that passes from one table to another, or is read beside them.
  std::vector<BlockTensor> kept;
};

}  // namespace tercet::theory
