#pragma once

#include <string>
#include <string_view>

#include "tercet/options.hpp"

namespace tercet {

/// Sets the member of `options` that is called `name`. Throws InputError.
void set_named_option(Options& options, std::string_view name, std::string_view value);

/// A line "name = value" for each option.
std::string option_facts(const Options& options);

}  // namespace tercet
