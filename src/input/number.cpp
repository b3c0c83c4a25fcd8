#include "input/number.hpp"

#include <array>
#include <charconv>
#include <limits>

namespace tercet {

std::optional<double> parse_number(std::string_view text) {
  if (text.size() > max_number_length) return {};
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);

  // Spell the exponent as C does. Fortran drops its letter to make room for a third digit.
  std::array<char, 2 * max_number_length> spelled;  // NOLINT(*-member-init): written before read.
  char* end = spelled.data();
  bool after_digit = false;
  bool has_point = false;
  for (const char c : text) {
    if (after_digit && has_point && (c == '+' || c == '-')) *end++ = 'e';
    const bool is_exponent = c == 'E' || c == 'd' || c == 'D' || c == 'q' || c == 'Q';
    *end++ = after_digit && is_exponent ? 'e' : c;
    has_point = has_point || c == '.';
    after_digit = (c >= '0' && c <= '9') || c == '.';
  }

  double value = 0;
  const std::from_chars_result result = std::from_chars(spelled.data(), end, value);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) return {};
  if (result.ec == std::errc::result_out_of_range) {
    // No mantissa of this length can outweigh the exponent, so its sign tells which end was passed.
    const bool vanishes =
        std::string_view(spelled.data(), end).find("e-") != std::string_view::npos;
    value = vanishes ? 0 : std::numeric_limits<double>::infinity();
    return text.starts_with('-') ? -value : value;
  }
  return value;
}

}  // namespace tercet
