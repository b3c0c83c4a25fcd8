#pragma once

#include "cli/json.hpp"
#include "engine/forecast.hpp"
#include "tercet/report.hpp"

// Objects with the keys of docs/command.md.
namespace tercet::cli {

Json to_json(const Report& report);
Json to_json(const Cluster& cluster);
Json to_json(const Forecast& forecast);

}  // namespace tercet::cli
