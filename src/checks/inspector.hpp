#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checks/digest.hpp"
#include "checks/orbital_input.hpp"

namespace tercet::checks {

/// What follows from the input. The same on all ranks.
struct Findings {
  std::optional<double> energy_ccsd;  ///< The correlation energies, unless they overflow.
  std::optional<double> energy_mp2;
  std::optional<double> energy_fock;  ///< The Fock block's part of `energy_ccsd`.
  bool is_hartree_fock = true;        ///< That block is no more than an SCF leaves of zero.
  std::optional<double> t1_diagnostic;
  std::vector<std::string> warnings;
  /// Why the labels must not be used, as a sentence; empty if they may.
  std::string broken_labels;
  bool is_physical = true;  ///< The source's.

  void divide_among(Index cells) {
    for (std::optional<double>* energy : {&energy_ccsd, &energy_fock, &energy_mp2}) {
      if (*energy) **energy /= real(cells);
    }
  }
};

/// Looks for a converter's mistakes as the first load goes by: docs/checks.md lists them. The
/// tensors come in the order t2, l2, the vertex, ⟨ab|ij⟩, ⟨ij|ka⟩, ⟨ab|ci⟩, the intermediates. If
/// there is a vertex among them, the integrals are the plain ones made from it, and ⟨ab|ci⟩ is left
/// out.
class Inspector {
 public:
  /// `source` offers t2 and all integrals, and is read again here and there. All three arguments
  /// must outlive this object.
  Inspector(Source& source, const OrbitalInput& input, bool uses_labels, const Communicator& comm);
  ~Inspector();
  Inspector(const Inspector&) = delete;
  Inspector& operator=(const Inspector&) = delete;

  /// Each slab once, on any rank. It does not communicate.
  void take(const Slab& slab, passes::Walker& walker);
  /// Collective, after each tensor. Throws InputError on all ranks if the tensor is refused, or if
  /// a sample of it differs between them.
  void finish(Tensor tensor, const Digest& of_all_ranks, passes::Walker& walker);
  /// Collective, after the last tensor.
  Findings findings();

  struct State;

 private:
  std::unique_ptr<State> state_;
};

/// Only the energies of `Findings`, on one process, from t2 and ⟨ab|ij⟩.
Findings energies_of(Source& source, const OrbitalInput& input, bool from_vertex);

/// If the correlation energy is not the recorded one, throws InputError where the record gives a
/// tolerance, and else adds a warning. An energy that the run has solved for, to within
/// `solver_error`, only gets the warning.
void judge_record(const Calculation& recorded, Findings& findings,
                  std::optional<double> solver_error = {});

/// A warning if the (T) energy is clearly positive.
std::optional<std::string> judge_energy(double energy_t, const Findings& findings);

/// A warning if (T) is too large to be a perturbation. That says nothing against the input.
std::optional<std::string> judge_breakdown(double energy_t, const Findings& findings);

}  // namespace tercet::checks
