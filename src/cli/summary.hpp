#pragma once

#include <string>

#include "cli/output.hpp"
#include "engine/forecast.hpp"
#include "tercet/report.hpp"

// Reports and forecasts as text for people.
namespace tercet::cli {

/// One line of a summary, with its label in a column.
void print_row(Output& output, const std::string& label, const std::string& text);

/// The version, the date and the host.
void print_heading(Output& output);
/// The methods that are asked for, and what the input records of its calculation.
void print_calculation(Output& output, const Report& plan, const Options& options);
/// That of CCSD or, once that is done, of the triples.
void print_plan(Output& output, const Report& plan, const Options& options);
void print_iteration(Output& output, const Iteration& iteration);
void print_lambda_iteration(Output& output, const Iteration& iteration);
/// The time per phase, the rate and the traffic.
void print_timings(Output& output, const Report& report);
/// What follows from the input, then the energies, the warnings and the papers to cite; or why
/// there is no energy. `unit` is a phrase: "Hartree".
void print_result(Output& output, const Report& report, const Options& options,
                  const std::string& unit);

void print_assumptions(Output& output, const Cluster& cluster);
void print_forecast(Output& output, const Forecast& forecast);

}  // namespace tercet::cli
