#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "tercet/report.hpp"

// The one table of the report's fields, from which C, Python and the JSON take them.
namespace tercet {

struct ResultSpec {
  using Texts = std::span<const std::string>;
  /// The first is a field that is not set. Text lives as long as the report.
  using Value = std::variant<std::monostate, bool, std::int64_t, double, const char*, Texts>;
  enum Stage { planned, measured };

  const char* name;  ///< The member, as in "wait_seconds.mean".
  Value (*of)(const Report&);
  Stage stage;                ///< A dry run has those that are `planned`.
  const char* key = nullptr;  ///< In JSON, if that is not `name`.
};

std::span<const ResultSpec> result_specs();

/// The member that is called `name`, if it is a number and is set. Of a list, its length.
std::optional<double> named_number(const Report& report, std::string_view name);
/// CCSD or Λ has run out of iterations, as the last warning says.
inline bool has_not_converged(const Report& report) {
  return !report.interrupted && ((report.solves_ccsd && !report.ccsd_converged) ||
                                 (report.lambda_iterations > 0 && !report.lambda_converged));
}

using Numbers = std::map<std::string_view, double>;
Numbers numbers_of(const Progress& progress);
Numbers numbers_of(const Iteration& iteration);

/// Likewise for text, or else null. "warnings.0" is the first item of that list.
const char* named_text(const Report& report, std::string_view name);

}  // namespace tercet
