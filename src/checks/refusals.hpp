#pragma once

#include "checks/evidence.hpp"

namespace tercet::checks {

/// Throws InputError if the tensor lacks a symmetry that the formula relies on, or is of another
/// reference than `sizes` says.
void require_symmetry(Tensor tensor, const Evidence& seen, const Sizes& sizes);

}  // namespace tercet::checks
