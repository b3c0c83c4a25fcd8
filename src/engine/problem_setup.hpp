#pragma once

#include <vector>

#include "input/source.hpp"
#include "plan/planner.hpp"
#include "tercet/options.hpp"

namespace tercet {

/// Throws InputError at an option or a size that is out of range.
void validate(const Options& options, const Sizes& sizes);

/// The ways to run on `source`, the preferred first: with stored integrals, from the vertex, or
/// both. Throws InputError if a tensor is missing.
std::vector<Problem> possible_problems(const Source& source, const Options& options);

Wishes wishes_of(const Options& options);

/// The plans of the first of `problems` that fits. Throws MemoryError if none does.
Plans plan_first_that_fits(const std::vector<Problem>& problems, const Machine& machine,
                           const Wishes& wishes);

}  // namespace tercet
