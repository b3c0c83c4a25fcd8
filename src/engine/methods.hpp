#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "checkpoint/ledger.hpp"
#include "input/source.hpp"
#include "plan/planner.hpp"
#include "tercet/options.hpp"

namespace tercet {

/// Throws InputError at an option or a size that is out of range.
void validate(const Options& options, const Sizes& sizes);

/// With what is recorded: CCSD to solve, and the method unless they name one. Throws InputError if
/// theirs needs the amplitudes of another theory.
Options as_recorded(Options options, const Calculation& recorded);

/// A record with its energies per cell of the options, and without doubted amplitudes that they
/// solve anew.
Calculation calculation_for(const Options& options, Calculation calculation);

/// Whether the run has to make the intermediates of (cT).
bool makes_intermediates(const Source& source, const Options& options);

/// The ways to run on `source`, the preferred first: with stored integrals, from the vertex, or
/// both. Throws InputError if a tensor is missing.
std::vector<Recipe> possible_recipes(const Source& source, const Options& options);

/// The source's labels where they tell orbitals apart and `are_wanted`; else none.
Labels labels_to_use(const Labels& labels, const Sizes& sizes, bool are_wanted);

std::vector<std::shared_ptr<const Method>> methods_of(std::span<const Recipe> recipes,
                                                      const Labels& labels);
/// All three steps, for a plan that no load follows.
std::vector<std::shared_ptr<const Method>> possible_methods(Source& source, const Options& options);

/// Why a job with these options and labels cannot go on from `saved`; empty if it can.
std::string_view obstacle_to_resuming(const Ledger& saved, const Options& options,
                                      std::uint64_t labels_fingerprint);
/// With the choices of labels and integrals that the checkpoint's job made.
Options as_begun(Options options, const Ledger& saved);

Constraints constraints_of(const Options& options);
/// Those of a job that goes on from a checkpoint.
Constraints constraints_of(const Options& options, const Ledger& saved);

JobIdentity identity_of(const Sizes& sizes, const Recipe& recipe, std::uint64_t fingerprint);

}  // namespace tercet
