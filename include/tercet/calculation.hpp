#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tercet {

/// The record of the calculation that the tensors come from. All of it is optional. Energies are
/// in Hartree, and of one cell.
struct Calculation {
  std::string method;       ///< What the amplitudes are for, as the option `method` spells it.
  bool solve_ccsd = false;  ///< There are none yet: the option of that name is on.
  std::optional<std::int64_t> cells;  ///< The tensors describe a supercell of so many.

  std::string program;
  std::string molecule;
  std::string basis;
  std::string frozen;
  std::string point_group;  ///< The name of the labels' group.

  std::optional<double> energy_scf;
  std::optional<double> energy_ccsd;  ///< The correlation energy.
  /// Tensors whose correlation energy is further from that are refused. Unset: a warning at 1e-7.
  std::optional<double> ccsd_tolerance;
  bool ccsd_has_fock_term = true;    ///< Whether `energy_ccsd` has the term of the Fock block.
  std::optional<double> energy_fno;  ///< The MP2 correction for frozen natural orbitals.

  std::optional<double> t1_diagnostic;  ///< Stands for that of the tensors, as ROHF needs.
  std::vector<std::string> warnings;    ///< About the input. A run repeats them.
  /// An estimate of what further iterations of CCSD would add. Mixed precision counts it in.
  std::optional<double> ccsd_error;
};

}  // namespace tercet
