#pragma once

#include <string>
#include <vector>

#include "method/tensors.hpp"

namespace tercet::checks {

/// The fewest local orbitals u, as [K][i], for which Σ_K u[i,K] u[j,K] is the projector within each
/// spin. That is joined as in `Orbitals`. Throws InputError about `name` if there are none.
std::vector<double> local_orbitals_of(std::vector<double> projector, const Sizes& sizes,
                                      const std::string& name);

}  // namespace tercet::checks
