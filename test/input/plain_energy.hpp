#pragma once

#include "input/source.hpp"

namespace tercet::test {

/// The (T) energy of a small source with stored integrals, by the formula's own loops.
double plain_energy(Source& source);

}  // namespace tercet::test
