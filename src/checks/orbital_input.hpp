#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "backend/orbitals.hpp"
#include "comm/communicator.hpp"
#include "input/labels.hpp"
#include "method/corrections.hpp"

namespace tercet::checks {

/// The small tensors, the same on all ranks.
struct OrbitalInput {
  /// Over the α and then the β orbitals. t1 and the Fock block have both planes, even if real.
  Orbitals orbitals;
  Labels labels;
  std::uint64_t fingerprint = 0;  ///< Of ε, t1, and the method's own singles or projector.
  std::uint64_t fock_fingerprint = 0;
  std::uint64_t labels_fingerprint = 0;  ///< 0 only if there are no labels.
  std::vector<std::string> warnings;
  const CorrectionSpec* method = &spec_of(Correction::t);  ///< That the amplitudes are for.

  std::vector<double> fock_hh, fock_pp;  ///< Only CCSD reads these.
  std::vector<double> projector;         ///< Of a fragment.
  /// f[a,a] − f[i,i].
  [[nodiscard]] double fock_gap(Index a, Index i) const {
    return fock_pp[a * (orbitals.eps_p.size() + 1)] - fock_hh[i * (orbitals.eps_h.size() + 1)];
  }
};

/// Of one of its matrices, or 0 if that is absent.
inline std::complex<double> element_of(const std::vector<double>& matrix, Index rows, Index p,
                                       Index q) {
  if (matrix.empty()) return 0;
  return {matrix[q * rows + p], matrix[matrix.size() / 2 + q * rows + p]};
}

/// Collective. Throws InputError on all ranks, also if they were given different values.
OrbitalInput read_orbitals(Source& source, const Communicator& comm, const Options& options = {});
/// Likewise for CCSD: no t1, and all of the Fock matrix, which is ε where the input has no block.
OrbitalInput read_fock_matrix(Source& source, const Communicator& comm,
                              const Options& options = {});

/// Hartree: the most that an SCF leaves off the diagonal. ROHF and Kohn-Sham have ten times more.
constexpr double unconverged_fock = 1e-3;
/// Whether the Fock block is no more than an SCF leaves of zero.
bool is_hartree_fock(const Orbitals& orbitals);
/// Lee and Taylor's, from Σ |t1|², in the form that gives a closed shell one value in every
/// description.
double t1_diagnostic(double squares, const Orbitals& orbitals);

/// Where the orbitals along an axis begin among the joined ones of `Orbitals`.
constexpr Index first_orbital(Tensor tensor, std::size_t axis, const Sizes& sizes) {
  if (set_of(tensor, axis) == 0) return 0;
  return range_of(tensor, axis) == Range::occupied ? sizes.no : sizes.nv;
}

/// A warning if a tensor with a value of this magnitude cannot be what it is said to be, or else
/// "".
std::string judge_magnitude(Tensor tensor, const TensorInfo& info, double magnitude);

}  // namespace tercet::checks
