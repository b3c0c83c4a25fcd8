#pragma once

#include <memory>

#include "engine/iterations.hpp"
#include "engine/prelude.hpp"

namespace tercet {

/// The first step of a run that solves CCSD. All that communicates is collective.
class CcsdStep : private Setting {
 public:
  /// Checks the input, and that all steps will fit.
  CcsdStep(const Setting& setting, std::span<const Recipe> recipes);

  /// Iterates, from the checkpoint if there is one, and enters what it finds. Returns the source
  /// with the amplitudes if they have converged.
  std::shared_ptr<Source> solve(Report& report);

  /// With the labels that CCSD used.
  [[nodiscard]] Options options_for_triples() const;
  [[nodiscard]] const checks::Findings& findings() const { return findings_; }
  [[nodiscard]] const AmplitudeCheckpointer& checkpointer() const {
    return iterations_.checkpointer();
  }
  [[nodiscard]] const checks::OrbitalInput& input() const { return input_; }
  [[nodiscard]] const std::shared_ptr<const theory::Indices>& indices() const {
    return plan().indices;
  }

 private:
  /// The labels, unless the input breaks them.
  Labels sound_labels();
  void check_rooms() const;
  [[nodiscard]] const solver::CcsdPlan& plan() const { return prelude_.value().ccsd.value(); }

  const checks::OrbitalInput input_;
  Iterations iterations_;
  std::optional<Prelude> prelude_;
  checks::Findings findings_;
};

}  // namespace tercet
