#pragma once

#include <optional>

#include "cli/output.hpp"
#include "tercet/report.hpp"

namespace tercet::cli {

/// An `Observer::on_progress`: one updating line on a terminal, and a few plain lines in a log.
class ProgressPrinter {
 public:
  /// With `percent`, a plain line at each multiple of it wherever the output goes; none for 0.
  explicit ProgressPrinter(Output& output, std::optional<double> percent = {})
      : output_(output), percent_(percent) {}

  void operator()(const Progress& progress);

 private:
  [[nodiscard]] bool is_due(const Progress& progress) const;
  [[nodiscard]] bool overwrites() const { return output_.is_terminal() && !percent_; }

  Output& output_;
  std::optional<double> percent_;
  Progress shown_;
};

}  // namespace tercet::cli
