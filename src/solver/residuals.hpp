#pragma once

#include <map>
#include <optional>

#include "tensor/executor.hpp"
#include "tensor/increments.hpp"

namespace tercet::solver {

/// What TF32 leaves in a step, over the norm of the amplitudes that it multiplies.
constexpr double low_rounding = 3e-4;

/// Whether that rounding is small beside a step. Then it does not slow the iterations, and DIIS can
/// keep the step when later ones are exact.
constexpr bool outweighs_rounding(double step, double norm) {
  return step >= 10 * low_rounding * norm;
}

/// Chooses how an iteration runs the table of its residuals. Its functions are collective.
class Residuals {
 public:
  struct Choice {
    const tensor::Executor::Routine& routine;
    double rounding = 0;  ///< What the increments may leave in the step.
  };

  /// `weight` is that of the doubles' squares in a norm. All arguments must outlive it.
  Residuals(const tensor::Table& table, const std::optional<tensor::Increments>& increments,
            const tensor::BlockTensor& doubles, double weight, tensor::Executor& executor)
      : table_(table),
        increments_(increments),
        doubles_(doubles),
        weight_(weight),
        executor_(executor) {}

  /// For the amplitudes as they are. The caller must run it before it asks again.
  Choice choose(bool is_low, double last_step);

 private:
  const tensor::Executor::Routine& prepared(const tensor::Table& table, bool is_low = false);
  double distance_from_anchor();

  const tensor::Table& table_;
  const std::optional<tensor::Increments>& increments_;
  const tensor::BlockTensor& doubles_;
  double weight_;
  tensor::Executor& executor_;
  std::map<std::pair<const tensor::Table*, bool>, tensor::Executor::Routine> routines_;
  bool has_anchor_ = false;
};

}  // namespace tercet::solver
