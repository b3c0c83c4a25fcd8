#pragma once

#include <string>

#include "method/tensors.hpp"

// Quantities as text for people.
namespace tercet::cli {

/// "a pool of 2G and a host tier of 1G on each rank".
std::string memory_text(Index pool, Index host, Index scratch = 0);
/// "12 ms", "4.2 s", "3 min 05 s", "2 h 10 min".
std::string duration_text(double seconds);
/// "45 TFLOP/s", from 45e12 and "FLOP/s".
std::string decimal_text(double value, const std::string& unit);
/// "restricted, No = 4, Nv = 13".
std::string orbitals_text(const Sizes& sizes);

}  // namespace tercet::cli
