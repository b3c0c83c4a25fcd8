#pragma once

#include <map>
#include <string>
#include <vector>

#include "checks/evidence.hpp"
#include "checks/orbital_input.hpp"

namespace tercet::checks {

/// What no real calculation would give, each with its likely cause.
std::vector<std::string> find_mistakes(const std::map<Tensor, Evidence>& evidence,
                                       const OrbitalInput& input, const Sizes& sizes);

}  // namespace tercet::checks
