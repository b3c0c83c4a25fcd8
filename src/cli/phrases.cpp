#include "cli/phrases.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.hpp"
#include "schema/options.hpp"

namespace tercet::cli {

std::string memory_text(Index pool, Index host, Index scratch) {
  return fmt::format("a pool of {}{}{} on each rank", size_text(pool),
                     host > 0 ? " and a host tier of " + size_text(host) : "",
                     scratch > 0 ? " and a scratch file of " + size_text(scratch) : "");
}

std::string duration_text(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1e3);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const bool is_long = seconds >= 3599.5;
  const double units = std::round(is_long ? seconds / 60 : seconds);
  return fmt::format("{:.0f} {} {:02.0f} {}", std::floor(units / 60), is_long ? "h" : "min",
                     std::fmod(units, 60), is_long ? "min" : "s");
}

std::string decimal_text(double value, const std::string& unit) {
  std::string prefix;
  for (const char next : std::string("kMGTPEZ")) {
    if (value < 999.5) break;
    value /= 1e3;
    prefix = next;
  }
  return fmt::format("{:.3g} {}{}", value, prefix, unit);
}

std::string orbitals_text(const Sizes& sizes) {
  const auto count = [&](Index alpha, Index beta) {
    return sizes.sets() == 1 ? fmt::to_string(alpha)
                             : fmt::format("{} alpha and {} beta", alpha, beta);
  };
  return fmt::format("{}, No = {}, Nv = {}", word_of(sizes.reference),
                     count(sizes.no, sizes.no_beta), count(sizes.nv, sizes.nv_beta));
}

}  // namespace tercet::cli
