#include "solver/residuals.hpp"

#include <cmath>

namespace tercet::solver {

Residuals::Choice Residuals::choose(bool is_low, double last_step) {
  if (is_low || !increments_) return {prepared(table_, is_low)};
  if (has_anchor_) {
    const double distance = distance_from_anchor();
    if (outweighs_rounding(last_step, distance))
      return {prepared(increments_->from_anchor), low_rounding * distance};
  }
  has_anchor_ = true;
  return {prepared(increments_->at_anchor)};
}

const tensor::Executor::Routine& Residuals::prepared(const tensor::Table& table, bool is_low) {
  const auto [entry, is_new] = routines_.try_emplace({&table, is_low});
  if (is_new) entry->second = executor_.prepare(table, is_low);
  return entry->second;
}

double Residuals::distance_from_anchor() {
  const tensor::BlockTensor& anchor = increments_->anchors.at(doubles_);
  const double own = executor_.dot(doubles_, doubles_);
  const double shared = executor_.dot(doubles_, anchor);
  return std::sqrt(weight_ * std::abs(own - 2 * shared + executor_.dot(anchor, anchor)));
}

}  // namespace tercet::solver
