#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tercet {

constexpr std::size_t max_number_length = 128;

/// A decimal number as C or Fortran writes it ("+.5", "1.0D-03", "0.1-101"), in any locale. NaN and
/// infinity are numbers here, and one too large for a double is infinite.
std::optional<double> parse_number(std::string_view text);

}  // namespace tercet
