#include "engine/methods.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "input/shape.hpp"
#include "schema/options.hpp"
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

void validate_ccsd(const Options& options) {
  const auto refuse_if = [](bool condition, std::string_view cause) {
    if (condition) throw InputError(std::string(cause));
  };
  if (!options.solve_ccsd) {
    return refuse_if(options.conv_tol || options.conv_tol_normt || options.max_cycle ||
                         options.level_shift || !options.triples || options.solve_lambda ||
                         options.derivatives,
                     "conv_tol, conv_tol_normt, max_cycle, level_shift, triples, solve_lambda and "
                     "derivatives are options of CCSD, so they need solve_ccsd");
  }
  const CorrectionSpec& method = method_of(options);
  refuse_if(options.integrals == Integrals::stored,
            "CCSD is solved from the vertex, not from stored integrals");
  refuse_if(
      !options.triples && ((options.method && !method.projects) || options.ct || options.bracket_t),
      "a method of the triples is asked for, but the triples are turned off");
  refuse_if(method.parent != std::string_view("CCSD"),
            fmt::format("solve_ccsd does not give the amplitudes that {} needs", method.name));
  refuse_if(options.derivatives &&
                (&method != &spec_of(Correction::t) || options.ct || options.bracket_t),
            "of the methods of the triples, only (T) has derivatives");
}

}  // namespace

void validate(const Options& options, const Sizes& sizes) {
  check_limits(sizes, "the input");
  validate(options);
  validate_ccsd(options);
  if (method_of(options).projects && sizes.no + sizes.no_beta > SortedTriples::max_extent) {
    throw InputError(fmt::format("a fragment has at most {} occupied orbitals, but this one has {}",
                                 SortedTriples::max_extent, sizes.no + sizes.no_beta));
  }
  for (const CorrectionSpec* spec : Corrections::of(options).specs()) {
    if (spec->takes_open_shells || sizes.reference == Reference::restricted) continue;
    throw InputError(fmt::format("{} is for closed shells only, but the input is {}", spec->name,
                                 word_of(sizes.reference)));
  }
}

Options as_recorded(Options options, const Calculation& recorded) {
  options.solve_ccsd |= recorded.solve_ccsd;
  if (options.solve_ccsd && options.integrals == Integrals::automatic)
    options.integrals = Integrals::vertex;
  if (recorded.method.empty() || !options.triples) return options;
  Options theirs;
  try {
    set_named_option(theirs, "method", recorded.method);
  } catch (const InputError&) {
    if (options.method) return options;
    throw InputError(fmt::format(
        "the input records the method '{}', which this tercet does not know; name one by --method",
        recorded.method));
  }
  // `ct` asks for (cT) beside (T), whatever else the input can serve.
  if (!options.method && !options.ct) options.method = theirs.method;
  const CorrectionSpec& asked = method_of(options);
  if (options.solve_ccsd || std::string_view(asked.parent) == method_of(theirs).parent)
    return options;
  throw InputError(fmt::format("{} needs {} amplitudes, but the input records those of {}",
                               asked.total, asked.parent, method_of(theirs).parent));
}

Calculation calculation_for(const Options& options, Calculation calculation) {
  const auto doubts_amplitudes = [](const std::string& warning) {
    return warning.find("amplitudes") != std::string::npos;
  };
  if (options.solve_ccsd && std::erase_if(calculation.warnings, doubts_amplitudes) > 0)
    calculation.energy_ccsd.reset();
  if (calculation.cells.value_or(1) < 1) throw InputError("the input records no cells");
  if (calculation.ccsd_error.value_or(0) < 0)
    throw InputError("the input records a negative ccsdError");
  if (!options.cells) return calculation;
  const double share = real(calculation.cells.value_or(*options.cells)) / real(*options.cells);
  for (std::optional<double>* energy :
       {&calculation.energy_scf, &calculation.energy_ccsd, &calculation.ccsd_tolerance,
        &calculation.ccsd_error, &calculation.energy_fno}) {
    if (*energy) **energy *= share;
  }
  calculation.cells = options.cells;
  return calculation;
}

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

std::string_view obstacle_to_resuming(const Ledger& saved, const Options& options,
                                      std::uint64_t labels_fingerprint) {
  if (saved.labels == 0) return {};
  if (!options.symmetry) {
    return "was begun with the orbitals' labels, and resumes only with --symmetry on";
  }
  return saved.labels == labels_fingerprint ? ""
                                            : "is of another input: the orbitals' labels differ";
}

Options as_begun(Options options, const Ledger& saved) {
  options.symmetry = saved.labels != 0;
  if (options.integrals == Integrals::automatic) {
    options.integrals = saved.from_vertex ? Integrals::vertex : Integrals::stored;
  }
  return options;
}

Constraints constraints_of(const Options& options) {
  return {options.tile, options.occupied_tile,
          options.precision == Precision::mixed && !options.derivatives};
}

Constraints constraints_of(const Options& options, const Ledger& saved) {
  Constraints constraints = constraints_of(options);
  constraints.tile = saved.tile;
  constraints.tile_is_saved = true;
  if (saved.low.empty() && !saved.exact.empty()) constraints.mixed = false;  // FP64 was chosen.
  return constraints;
}

JobIdentity identity_of(const Sizes& sizes, const Recipe& recipe, std::uint64_t fingerprint) {
  return {sizes.no,        sizes.nv,      recipe.is_complex, fingerprint,
          sizes.reference, sizes.no_beta, sizes.nv_beta};
}

}  // namespace tercet
