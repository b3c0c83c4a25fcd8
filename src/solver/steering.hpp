#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "solver/residuals.hpp"
#include "tercet/options.hpp"
#include "tercet/report.hpp"

namespace tercet::solver {

/// Decides from the iterations so far how the next one is done, and when they end.
class Steering {
 public:
  enum class Turn { go_on, shift, start_anew };

  /// `gap` is the least of the Fock matrix.
  /// Linear equations, as Λ's are, run in FP64, and DIIS cannot go astray in them.
  Steering(const Options& options, double gap, bool has_guess, bool is_linear)
      : is_low(is_mixed(options) && !is_linear),
        shift(std::max(options.level_shift.value_or(0), least_gap - gap)),
        has_guess(has_guess),
        gap_(gap),
        is_linear_(is_linear),
        error_limit_(is_mixed(options) ? options.tolerance / 2 : none),
        energy_limit_(options.conv_tol.value_or(is_mixed(options) ? error_limit_ : 1e-7)),
        step_limit_(options.conv_tol_normt) {}

  bool is_low;
  double shift;
  bool has_guess;  ///< The start was a caller's amplitudes.
  double longest_step = none;

  /// At most what a step would have been without the shift, which must not loosen the limit.
  [[nodiscard]] double residual_of(double step) const {
    return step * (gap_ + shift) / std::max(gap_, least_gap);
  }
  [[nodiscard]] bool has_converged(const Iteration& last) const {
    return last.precision == Precision::fp64 && std::abs(last.change) <= energy_limit_ &&
           is_small(last) && error(last) <= error_limit_;
  }
  /// An estimate of what further iterations would add to the total, (T) included.
  [[nodiscard]] double error(const Iteration& last) const {
    return std::max(std::abs(last.change), effect_of_residual(last));
  }

  /// `norm` is that of the amplitudes.
  Turn after(const Iteration& last, double norm) {
    constexpr double diverged = 100;
    constexpr int patience = 10;
    // Far from the solution, DIIS is drawn to a false minimum of the residual.
    if (!is_linear_ && last.residual > std::max(1.25 * best_, safe_step)) longest_step = safe_step;
    const bool has_gained = last.residual < 0.8 * best_;
    since_best_ = has_gained ? 0 : since_best_ + 1;
    if (has_gained) best_ = last.residual;

    if (!(last.residual < diverged)) return shift_more(), Turn::start_anew;
    if (since_best_ >= patience) return shift_more(), Turn::shift;
    if (!outweighs_rounding(last.residual, norm) || is_small(last) || since_best_ >= 3)
      is_low = false;
    return Turn::go_on;
  }

 private:
  static constexpr double least_gap = 0.2;  // Hartree. A Jacobi step overshoots on a smaller one.
  static constexpr double safe_step = 0.15;
  static constexpr double none = std::numeric_limits<double>::infinity();

  static bool is_mixed(const Options& options) { return options.precision == Precision::mixed; }

  /// On the total, which is of first order in it. A small step hides a larger error where the
  /// iterations are slow or the gap is narrow. docs/ccsd.md has the factors' source.
  [[nodiscard]] double effect_of_residual(const Iteration& last) const {
    constexpr double slow = 0.42;  // The mean ratio of a residual to the one before.
    constexpr double narrow_gap = 0.4;
    // A guess, or a single iteration, says nothing of the pace.
    const bool is_slow =
        has_guess || last.number == 1 || last.residual > std::pow(slow, last.number);
    return 0.2 * (is_slow ? 3 : 1) * (gap_ < narrow_gap ? 3 : 1) * last.residual;
  }
  [[nodiscard]] bool is_small(const Iteration& last) const {
    return step_limit_ ? last.residual <= *step_limit_ : effect_of_residual(last) <= energy_limit_;
  }

  void shift_more() {
    shift = std::min(2 * shift + least_gap, std::max(shift, 10 * least_gap));
    best_ = none;
    since_best_ = 0;
  }

  double gap_;
  bool is_linear_;
  double error_limit_;  ///< CCSD's share of the tolerance of mixed precision.
  double energy_limit_;
  std::optional<double> step_limit_;
  double best_ = none;
  int since_best_ = 0;
};

}  // namespace tercet::solver
