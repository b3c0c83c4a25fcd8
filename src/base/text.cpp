#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace tercet {
namespace {

/// The bytes of the character that `text` begins with, or 0 if that is broken or does not print.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= ' ' && lead <= '~' ? 1 : 0;
  const auto length = static_cast<unsigned>(std::countl_one(lead));
  if (length < 2 || length > std::min<std::size_t>(4, text.size())) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1) return 0;
    code = code << 6U | (next & 0x3fU);
  }
  const auto within = [code](char32_t first, char32_t last) {
    return code >= first && code <= last;
  };
  constexpr std::array<char32_t, 3> least{0xa0, 0x800, 0x10000};  // Under 0xa0 lie controls.
  const bool breaks_or_turns_lines = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool is_sound = within(least[length - 2], 0x10ffff) && !within(0xd800, 0xdfff);
  return is_sound && !breaks_or_turns_lines ? length : 0;
}

}  // namespace

std::string one_line(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    line += length > 0 ? text.substr(0, length) : " ";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return line;
}

std::string counted(Index count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string size_text(Index bytes) {
  if (bytes < KiB) return std::to_string(bytes);
  auto value = static_cast<double>(bytes) / KiB;
  const char* unit = "KMGT";
  for (; value >= KiB && unit[1] != '\0'; ++unit) value /= KiB;
  return fmt::format("{:.12g}{}", std::ceil(value * 10) / 10, *unit);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace tercet
