#pragma once

#include <functional>
#include <optional>

#include "checks/orbital_input.hpp"
#include "solver/computed.hpp"
#include "solver/diis.hpp"
#include "solver/iteration_plan.hpp"

namespace tercet::solver {

/// Amplitudes on the ranks' devices, and the steps that bring their residual to zero: what CCSD and
/// Λ share. All its functions are collective, unless they say otherwise.
class FixedPoint {
 public:
  using Stop = std::function<bool()>;
  struct Outcome {
    double energy;  ///< Of the amplitudes before the step.
    double step;    ///< The norm of the Jacobi step, and what low precision may have left in it.
    double added;   ///< The part of the energy that comes from their residual.
  };

  virtual ~FixedPoint() { context_.device().wait(); }
  FixedPoint(const FixedPoint&) = delete;
  FixedPoint& operator=(const FixedPoint&) = delete;

  /// The sums of squares of the blocks of the vertex and the Fock matrix.
  [[nodiscard]] const std::vector<double>& input_norms() const { return input_norms_; }
  /// With those, a number that tells one job's amplitudes from another's.
  virtual double signature() = 0;
  /// The least difference between a virtual and an occupied diagonal element of one spin.
  [[nodiscard]] double gap() const;

  /// Widens every gap by which a step divides, and forgets the earlier steps.
  void set_shift(double shift);
  virtual void start_at_first_order() = 0;
  [[nodiscard]] bool has_guess() const;
  /// Takes the amplitudes that the source has, and starts the others at first order.
  void take_guess();
  /// Takes some of the amplitudes. It does not communicate.
  void take(const Slab& slab);

  double norm() { return std::sqrt(dot(unknown_, unknown_)); }
  /// Nothing, with the amplitudes as they were, once `should_stop` says so. A step beyond
  /// `longest_step` is cut to that, and not extrapolated.
  std::optional<Outcome> iterate(bool is_low, double longest_step, const Stop& should_stop);

  /// The source with a copy of the amplitudes as they are. It may outlive this object.
  std::shared_ptr<Computed> results();

 protected:
  using Routine = tensor::Executor::Routine;
  using Roles = std::array<Tensor, 2>;  ///< Of singles and doubles.

  /// Reads the vertex and the Fock matrix. All arguments must outlive it.
  FixedPoint(const IterationPlan& plan, const theory::Ccsd& ccsd, const theory::Amplitudes& unknown,
             Roles roles, Source& source, const checks::OrbitalInput& input, Context& context);

  /// Leaves the residual in `x_.r`, and gives all of the outcome but that norm, unless stopped.
  virtual std::optional<Outcome> find_residual(bool is_low, const Stop& should_stop) = 0;

  /// False if it was stopped.
  bool run(const Routine& routine, const Stop& should_stop);
  /// Those blocks that the source has.
  void import(const theory::Amplitudes& to, Roles roles);
  void write(const theory::Amplitudes& to, Write how, double factor,
             const theory::Amplitudes& from);
  /// With each distinct amplitude counted about once, as in PySCF.
  double dot(const theory::Amplitudes& x, const theory::Amplitudes& y);
  void set_gaps(const std::function<double(Index a, Index i)>& gap);

  const theory::Ccsd& x_;
  const double spins_;
  Source& source_;
  const checks::OrbitalInput& input_;
  Context& context_;
  std::shared_ptr<Computed> results_;
  Pool pool_;
  Workspace workspace_;
  Routine step_;
  double last_step_ = 0;

 private:
  void extrapolate(double damping);

  const IterationPlan& plan_;
  const theory::Amplitudes& unknown_;
  Roles roles_;
  /// Takes the unknown from `x_.r`. A block within one tile holds both elements of a symmetric
  /// pair, which rounding or a guess can part. The derivatives of (T) need them equal.
  Routine settle_;
  std::vector<double> input_norms_;
  Diis diis_;
};

}  // namespace tercet::solver
