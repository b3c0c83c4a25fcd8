#pragma once

#include <memory>
#include <vector>

#include "input/labels.hpp"
#include "method/method.hpp"
#include "plan/planner.hpp"
#include "tercet/options.hpp"

namespace tercet {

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

/// What the options leave the planner no choice in.
Constraints constraints_of(const Options& options);

}  // namespace tercet
