#pragma once

#include "input/source.hpp"
#include "tercet/options.hpp"

// What a run is asked for, by its options and by the record of its input.
namespace tercet {

/// Throws InputError at an option or a size that is out of range.
void validate(const Options& options, const Sizes& sizes);

/// With what is recorded: CCSD to solve, and the method unless they name one. Throws InputError if
/// theirs needs the amplitudes of another theory.
Options as_recorded(Options options, const Calculation& recorded);

/// A record with its energies per cell of the options, and without doubted amplitudes that they
/// solve anew.
Calculation calculation_for(const Options& options, Calculation calculation);

}  // namespace tercet
