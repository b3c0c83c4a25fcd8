#include "mixed/sample.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/hash.hpp"

namespace tercet {
namespace {

/// This part of a sample is drawn evenly, to catch tasks whose energy low precision has lost.
constexpr double even_part = 0.15;
/// This part goes by the gross, to catch those whose terms cancel. Those of two electrons on their
/// own do so exactly, and leave an error but no energy.
constexpr double gross_part = 0.3;
/// 99% of a normal distribution lies within 2.58 deviations, but the errors' tails are heavier: in
/// FP16, three hold only 98% of benzene's.
constexpr double deviations = 4;
/// Terms also cancel within W, and then a task has a small chance but a full-sized error. Most
/// samples miss these few, and their variance with them. So the bound allows for 8 unseen
/// tasks that err like those that were drawn, and for the rounding of the FP32 that all tasks have
/// gone through.
constexpr double unseen_tasks = 8;
constexpr double low_rounding = std::numeric_limits<float>::epsilon() / 2;
/// A sample of this size takes those allowances in full, and a larger one in inverse proportion.
constexpr double size_of_allowance = 48;

double magnitude(const FinishedTask& task) {
  double sum = 0;
  for (const auto member : Energy::members) sum += std::abs(task.energy.*member);
  return sum;
}

/// The magnitude stands in for open shells, and for the tasks of a checkpoint of format 1.
double gross(const FinishedTask& task) { return std::max(task.energy.gross, magnitude(task)); }

bool is_finite(const FinishedTask& task) { return std::isfinite(magnitude(task) + gross(task)); }

/// Of one of the energies.
struct Sums {
  long double energy = 0;  ///< A double would drop millions of tiny terms.
  double magnitude = 0;
  double variance = 0;
  double squared_errors = 0;
  double drawn = 0;

  double add(double term) {
    energy += term;
    magnitude += std::abs(term);
    return term;
  }

  /// Adds a task that was drawn with chance p, and returns its term.
  double add(double low, double exact, double p) {
    const double error = std::isfinite(low) ? exact - low : 0;
    variance += (1 - p) * (error / p) * (error / p);
    squared_errors += error * error;
    ++drawn;
    return add(p == 1 ? exact : low + error / p);
  }

  [[nodiscard]] double bound(double allowance) const {
    const double unseen = allowance * unseen_tasks * squared_errors / std::max(drawn, 1.0);
    return deviations * std::sqrt(variance + unseen) +
           (allowance * low_rounding + fp64_rounding) * magnitude;
  }
};

const FinishedTask* find(std::span<const FinishedTask> sorted, const Task& task) {
  const auto found = std::partition_point(sorted.begin(), sorted.end(),
                                          [&](const FinishedTask& x) { return x.task < task; });
  return found != sorted.end() && found->task == task ? &*found : nullptr;
}

}  // namespace

Sample::Sample(std::span<const FinishedTask> low, double size, std::uint64_t seed)
    : low_(low), seed_(mix(seed)), size_(size) {
  for (const FinishedTask& task : low) {
    if (!is_finite(task)) continue;
    total_ += magnitude(task);
    total_gross_ += gross(task);
  }
  // Where a few tasks hold the energy, they are certain, and the chances of the others are raised
  // until `size` of them are drawn. That can make more tasks certain.
  while (true) {
    double uncertain = 0;
    for (const FinishedTask& task : low) uncertain += chance(task) < 1 ? share(task) : 0;
    whole_ = uncertain == 0;
    if (whole_ || size / uncertain <= scale_) return;
    scale_ = size / uncertain;
  }
}

double Sample::share(const FinishedTask& task) const {
  const auto of = [](double part, double whole) { return whole > 0 ? part / whole : 0; };
  return even_part / static_cast<double>(low_.size()) + gross_part * of(gross(task), total_gross_) +
         (1 - even_part - gross_part) * of(magnitude(task), total_);
}

double Sample::chance(const FinishedTask& task) const {
  return is_finite(task) ? std::min(1.0, scale_ * share(task)) : 1;
}

bool Sample::holds(const FinishedTask& task) const {
  std::uint64_t hash = seed_;
  for (const std::int32_t tile : {task.task.a, task.task.b, task.task.c}) {
    hash = mix(hash + static_cast<std::uint64_t>(tile));
  }
  return unit_interval(hash) < chance(task);
}

std::vector<Task> Sample::missing_from(std::span<const FinishedTask> exact) const {
  std::vector<Task> missing;
  for (const FinishedTask& task : low_) {
    if (holds(task) && find(exact, task.task) == nullptr) missing.push_back(task.task);
  }
  return missing;
}

Estimate Sample::estimate(std::span<const FinishedTask> exact, const PartOf& part_of) const {
  const double allowance = whole_ ? 0 : size_of_allowance / size_;
  Estimate result;
  std::array<long double, 4> parts{};
  for (const auto member : Energy::members) {
    Sums sums;
    for (const FinishedTask& task : low_) {
      const double low = task.energy.*member;
      const double term = holds(task)
                              ? sums.add(low, find(exact, task.task)->energy.*member, chance(task))
                              : sums.add(low);
      if (member == &Energy::t) parts.at(part_of ? part_of(task.task) : 0) += term;
    }
    result.energy.*member = static_cast<double>(sums.energy);
    // A bound that is not a number stays, and ends the refinement.
    const double bound = sums.bound(allowance);
    if (bound > result.error || std::isnan(bound)) result.error = bound;
  }
  std::ranges::transform(parts, result.parts.begin(),
                         [](long double x) { return static_cast<double>(x); });
  return result;
}

std::optional<Estimate> refine(std::span<const FinishedTask> low,
                               const std::vector<FinishedTask>& exact, double size,
                               double tolerance, std::uint64_t seed,
                               const std::function<void(const std::vector<Task>&)>& compute,
                               const PartOf& part_of) {
  while (true) {
    const Sample sample(low, size, seed);
    if (const std::vector<Task> missing = sample.missing_from(exact); !missing.empty()) {
      compute(missing);
      if (!sample.missing_from(exact).empty()) return {};
    }
    const Estimate estimate = sample.estimate(exact, part_of);
    if (estimate.error <= tolerance || sample.is_whole() || std::isnan(estimate.error))
      return estimate;
    // The error falls at least as the root of the size. Each round has a cost of its own, so this
    // aims a little past the mark.
    const double ratio = estimate.error / tolerance;
    size *= std::clamp(1.2 * ratio * ratio, 1.5, 4.0);
  }
}

}  // namespace tercet
