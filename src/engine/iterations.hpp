#pragma once

#include "checkpoint/amplitudes.hpp"
#include "engine/run.hpp"
#include "solver/fixed_point.hpp"
#include "solver/steering.hpp"

namespace tercet {

/// Takes CCSD or Λ to convergence, with their checkpoint, progress and stops. All that communicates
/// is collective.
class Iterations : private Setting {
 public:
  enum class Of { ccsd, lambda };

  /// Claims the checkpoint.
  Iterations(const Setting& setting, const checks::OrbitalInput& input, Of of);

  /// Starts from the checkpoint if there is one, or else from any guess. It ends converged,
  /// stopped, or with a warning. Returns the source with the amplitudes, which the rooms have too.
  std::shared_ptr<Source> run(solver::FixedPoint& solver);
  /// Has the ranks agree on that.
  bool should_stop();

  [[nodiscard]] bool has_converged() const { return has_converged_; }
  [[nodiscard]] const Iteration& last() const { return last_; }
  /// An estimate of what further iterations would add to the total.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] Index resumed() const { return resumed_; }
  [[nodiscard]] const AmplitudeCheckpointer& checkpointer() const { return checkpointer_; }

 private:
  void start(solver::FixedPoint& solver, solver::Steering& steering);
  void refuse_saved_triples() const;
  void iterate(solver::FixedPoint& solver, solver::Steering& steering);
  [[nodiscard]] AmplitudeCheckpointer::State state_of(solver::FixedPoint& solver) const;
  void save(solver::FixedPoint& solver, const solver::Steering& steering);
  void warn_unconverged(double shift);

  const bool is_lambda_;
  const std::string_view name_ = is_lambda_ ? "Lambda" : "CCSD";
  const double cells_ = real(calculation.cells.value_or(1));
  AmplitudeCheckpointer checkpointer_;
  Iteration last_;
  bool has_converged_ = false;
  double error_ = 0;
  Index resumed_ = 0;
  Index saved_number_ = 0;
};

}  // namespace tercet
