#pragma once

#include <cstdint>
#include <string>

#include "backend/orbitals.hpp"
#include "comm/communicator.hpp"
#include "input/source.hpp"

namespace tercet {

struct OrbitalInput {
  Orbitals orbitals;              ///< t1 and the Fock block with both planes, even if real.
  std::uint64_t fingerprint = 0;  ///< Of ε and t1.
  std::uint64_t fock_fingerprint = 0;
  std::string warning;  ///< On rank 0: what is odd about the energies, if anything.
};

/// Rank 0 reads and checks the small tensors, and all ranks get them. Throws InputError.
OrbitalInput read_orbitals(Source& source, const Communicator& comm);

}  // namespace tercet
