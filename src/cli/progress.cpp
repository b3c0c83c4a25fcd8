#include "cli/progress.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/phrases.hpp"

namespace tercet::cli {

void ProgressPrinter::operator()(const Progress& progress) {
  if (!is_due(progress)) return;
  shown_ = progress;
  const std::string text =
      fmt::format("Progress  {:5.1f}% after {}, {} left, {}", 100 * progress.fraction,
                  duration_text(progress.seconds), duration_text(progress.seconds_left),
                  decimal_text(progress.gflops * 1e9, "FLOP/s"));
  if (overwrites()) {
    output_.status(text);
  } else {
    output_.line(text);
  }
}

bool ProgressPrinter::is_due(const Progress& progress) const {
  const auto has_passed_multiple = [&](double percent) {
    return std::floor(100 * progress.fraction / percent) >
           std::floor(100 * shown_.fraction / percent);
  };
  const double quiet_seconds = progress.seconds - shown_.seconds;
  const bool is_first = shown_.seconds == 0;
  if (percent_) return *percent_ > 0 && has_passed_multiple(*percent_);
  if (overwrites()) return is_first || quiet_seconds >= 0.1;

  // A log gets each tenth unless they come in a rush, and a long job an early word on its length.
  return (has_passed_multiple(10) && (is_first || quiet_seconds >= 1)) ||
         (is_first && quiet_seconds >= 30);
}

}  // namespace tercet::cli
