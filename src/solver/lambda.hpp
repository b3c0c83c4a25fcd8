#pragma once

#include "solver/fixed_point.hpp"
#include "solver/lambda_plan.hpp"

namespace tercet::solver {

/// The Λ amplitudes that belong to a source's t1 and t2, and the derivatives that they give. It is
/// always in FP64.
class Lambda final : public FixedPoint {
 public:
  /// `seed` is that of the plan. The other arguments must outlive it.
  Lambda(const LambdaPlan& plan, Source& source, const checks::OrbitalInput& input,
         Context& context, Seed* seed);

  double signature() override;
  void start_at_first_order() override { write(lambda_.l, Write::assign, 1, x_.t); }

  /// Writes the derivatives, times `factor`, into the source's rooms, unless it is stopped. Once.
  void differentiate(double factor, const Stop& should_stop);

 private:
  std::optional<Outcome> find_residual(bool is_low, const Stop& should_stop) override;
  /// The symmetric part of the blocks oo, ov, vo and vv.
  void give(Tensor role, const std::vector<tensor::BlockTensor>& blocks, double factor);

  const theory::Lambda& lambda_;
  Routine residuals_;
};

}  // namespace tercet::solver
