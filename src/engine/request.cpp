#include "engine/request.hpp"

#include <fmt/format.h>

#include "input/shape.hpp"
#include "method/corrections.hpp"
#include "method/triples.hpp"
#include "schema/options.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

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

}  // namespace tercet
