#include "engine/methods.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "input/shape.hpp"
#include "solver/intermediates.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

/// The blocks of a role that have elements.
std::vector<Tensor> needed_blocks(Tensor role, const Sizes& sizes) {
  std::vector<Tensor> blocks = blocks_of(role, sizes.reference);
  std::erase_if(blocks, [&](Tensor x) { return is_empty(x, sizes); });
  return blocks;
}

bool has_all(const Source& source, Tensor role) {
  return std::ranges::all_of(needed_blocks(role, source.sizes()),
                             [&](Tensor tensor) { return source.find(tensor).has_value(); });
}

bool has_any(const Source& source, Tensor role) {
  return std::ranges::any_of(needed_blocks(role, source.sizes()),
                             [&](Tensor tensor) { return source.find(tensor).has_value(); });
}

/// Whether any block is complex. Throws InputError if one is missing and `reason` is not empty.
bool require(const Source& source, Tensor role, std::string_view reason) {
  bool is_complex = false;
  for (const Tensor tensor : needed_blocks(role, source.sizes())) {
    const std::optional<TensorInfo> info = source.find(tensor);
    if (!info && !reason.empty()) {
      throw InputError(fmt::format("{} is missing: {}", tensor_name(tensor), reason));
    }
    is_complex = is_complex || (info && info->is_complex);
  }
  return is_complex;
}

Recipe recipe_of(const Source& source, const Options& options, bool from_vertex) {
  const Sizes sizes = source.sizes();
  Recipe recipe{.reference = sizes.reference,
                .is_complex = require(source, Tensor::fock_ph, ""),
                .has_fock = has_any(source, Tensor::fock_ph),
                .corrections = Corrections::of(options),
                .has_adjoint = options.derivatives};
  const bool makes = makes_intermediates(source, options);
  for (const Tensor role : needs_of(options).roles) {
    if (makes && is_intermediate(role)) continue;
    recipe.is_complex |= require(source, role, "the method needs " + tensor_description(role));
  }
  if (from_vertex) {
    recipe.complex_vertex = require(source, Tensor::vertex, "the integrals are to be made from it");
    if (sizes.naux < 1) throw InputError("the Coulomb vertex has no elements");
    recipe.naux = sizes.naux;
    recipe.full_grid = recipe.complex_vertex && !sizes.half_grid;
    recipe.is_complex |= recipe.full_grid;
  } else {
    for (const Tensor role : stored_integrals) {
      const char* cure = options.integrals == Integrals::stored
                             ? ", as the option integrals asks for stored ones"
                             : "; give v_pphh, v_hhhp and v_ppph, or the vertex";
      recipe.is_complex |=
          require(source, role, "the run needs " + tensor_description(role) + cure);
    }
  }
  if (options.solve_ccsd) recipe.is_complex |= solver::has_complex_amplitudes(source);
  if (makes) recipe.is_complex |= solver::has_complex_intermediates(source);
  if (recipe.projects() && recipe.is_complex)
    throw InputError("the input is complex, but a fragment's shares are for real orbitals only");
  return recipe;
}

}  // namespace

bool makes_intermediates(const Source& source, const Options& options) {
  return Corrections::of(options).ct && !source.find(Tensor::j_ppph) &&
         (source.find(Tensor::vertex) || source.find(Tensor::dressed_ppph));
}

std::vector<Recipe> possible_recipes(const Source& source, const Options& options) {
  bool stored = options.integrals == Integrals::stored;
  bool vertex = options.integrals == Integrals::vertex;
  if (options.integrals == Integrals::automatic) {
    vertex = has_any(source, Tensor::vertex);
    stored = !vertex ||
             std::ranges::all_of(stored_integrals, [&](Tensor x) { return has_all(source, x); });
  }
  std::vector<Recipe> recipes;
  if (stored) recipes.push_back(recipe_of(source, options, false));
  if (vertex) recipes.push_back(recipe_of(source, options, true));
  return recipes;
}

Labels labels_to_use(const Labels& labels, const Sizes& sizes, bool are_wanted) {
  std::set<Label> distinct;
  for (const auto* sets : {&labels.occupied, &labels.virtuals}) {
    for (const std::vector<Label>& set : *sets) distinct.insert(set.begin(), set.end());
  }
  return are_wanted && distinct.size() > 1 ? labels : Labels::none(sizes);
}

std::vector<std::shared_ptr<const Method>> methods_of(std::span<const Recipe> recipes,
                                                      const Labels& labels) {
  std::vector<std::shared_ptr<const Method>> methods;
  for (const Recipe& recipe : recipes) methods.push_back(std::make_shared<Method>(recipe, labels));
  return methods;
}

std::vector<std::shared_ptr<const Method>> possible_methods(Source& source,
                                                            const Options& options) {
  return methods_of(possible_recipes(source, options),
                    labels_to_use(read_labels(source), source.sizes(), options.symmetry));
}

Constraints constraints_of(const Options& options) {
  return {options.tile, options.occupied_tile,
          options.precision == Precision::mixed && !options.derivatives};
}

}  // namespace tercet
