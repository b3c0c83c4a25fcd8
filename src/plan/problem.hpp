#pragma once

#include "base/index.hpp"

namespace tercet {

/// All that the plan needs to know of the input and the method.
struct Problem {
  Index no = 1;
  Index nv = 1;
  bool is_complex = false;
  bool ct = false;
  bool has_fock = false;
  Index naux = 0;  ///< Above 0, ⟨ab|ci⟩ is made from a vertex of this length.
  bool complex_vertex = false;
  bool full_grid = false;  ///< The vertex gives complex integrals.

  [[nodiscard]] bool from_vertex() const { return naux > 0; }
  /// Complex numbers are kept as a real and an imaginary plane, so that every GEMM is real.
  [[nodiscard]] int planes() const { return is_complex ? 2 : 1; }
  /// W is built once from the integrals and, for (cT), once more from the J intermediates.
  [[nodiscard]] int channels() const { return ct ? 2 : 1; }

  /// The counted work of one ordered triple (a,b,c).
  [[nodiscard]] double flop_per_triple() const {
    return 2.0 * static_cast<double>(no * no * no * (no + nv)) * planes() * planes() * channels();
  }
  [[nodiscard]] double flop() const {
    return flop_per_triple() * static_cast<double>(nv * nv * nv);
  }
};

}  // namespace tercet
