#pragma once

#include <optional>
#include <string_view>

#include "tercet/report.hpp"

namespace tercet {

/// The member that is called `name`, if there is one of that kind and it is set.
std::optional<double> named_number(const Report& report, std::string_view name);
std::optional<double> named_number(const Progress& progress, std::string_view name);

/// Likewise, or else null. It lives as long as `report`.
const char* named_text(const Report& report, std::string_view name);

}  // namespace tercet
