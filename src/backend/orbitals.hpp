#pragma once

#include <vector>

#include "plan/offsets.hpp"

namespace tercet {

/// The small tensors, which every rank has whole. Their indices count one set of orbitals after the
/// other, each in the input's order.
struct Orbitals {
  std::vector<double> eps_h;
  std::vector<double> eps_p;
  std::vector<double> t1;         ///< [plane][i][a]
  std::vector<double> fock;       ///< Likewise, or empty.
  std::vector<double> singles{};  ///< Likewise: the method's, if they are not t1.
  /// [K][i]: the overlaps with a fragment's local orbitals. The two sets share the numbers K.
  std::vector<double> local{};

  [[nodiscard]] int locals() const { return static_cast<int>(local.size() / eps_h.size()); }
};

/// Powers of two by which values are stored, so that they lie well within the range of FP16.
struct Scales {
  double amplitudes = 1;
  double integrals = 1;
  double gemm = 1;  ///< The factor in the GEMMs.

  [[nodiscard]] double products() const { return amplitudes * integrals * gemm; }
};

/// Where the energy pass finds its small inputs, in the array that `tabulate` makes. Orbitals are
/// counted space by space.
///
/// A plane of Z − W is a sum of terms coefficient[a,i] · pair[b,c,j,k], one for each part of the
/// pair slice. That covers t1 and the Fock block, real and complex, in one loop.
struct OrbitalTable {
  explicit OrbitalTable(const Layout& layout);

  Index no;
  Index virtuals;  ///< Padded.
  int planes;
  int terms;

  [[nodiscard]] constexpr Index eps_p(Index a) const { return a; }
  [[nodiscard]] constexpr Index coefficient(int plane, int term, Index a, Index i) const {
    return (1 + (plane * terms + term) * no + i) * virtuals + a;
  }
  [[nodiscard]] constexpr Index eps_h(Index i) const { return coefficient(planes, 0, 0, 0) + i; }
  /// With zeros up to a multiple of `locals_at_once`.
  [[nodiscard]] constexpr Index local(Index i, Index number) const {
    return eps_h((1 + number) * no + i);
  }
};

std::vector<double> tabulate(const Orbitals& orbitals, const Offsets& offsets,
                             const Scales& scales);

}  // namespace tercet
