#pragma once

#include <string>

#include "checks/orbital_input.hpp"
#include "device/device.hpp"

// What CCSD needs to be sure of before it starts. All is collective.
namespace tercet::checks {

/// Throws InputError unless the Fock matrix is Hermitian and, for triples, semicanonical, and the
/// vertex is the same on all ranks and has the symmetry of one.
void require_hamiltonian(Source& source, const OrbitalInput& input, bool for_triples,
                         const Communicator& comm);

/// Why the labels must not be used, as a sentence; empty if they may.
std::string judge_labels_of_hamiltonian(Source& source, const OrbitalInput& input,
                                        bool for_derivatives, Device& device,
                                        const Communicator& comm);

}  // namespace tercet::checks
