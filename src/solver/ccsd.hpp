#pragma once

#include <functional>
#include <map>
#include <optional>

#include "checks/orbital_input.hpp"
#include "solver/ccsd_plan.hpp"
#include "solver/computed.hpp"
#include "solver/diis.hpp"
#include "solver/residuals.hpp"

namespace tercet::solver {

/// The amplitudes of one input on the ranks' devices, and the steps that improve them. All its
/// functions are collective, unless they say otherwise.
class Ccsd {
 public:
  struct Outcome {
    /// Of the amplitudes before the step, with their residual added in, which converges sooner.
    double energy;
    double step;  ///< The norm of the Jacobi step, and what the increments may have left in it.
  };

  /// Reads the vertex, and makes the integrals that last. All arguments must outlive it.
  Ccsd(const CcsdPlan& plan, Source& source, const checks::OrbitalInput& input, Context& context);
  ~Ccsd() { context_.device().wait(); }
  Ccsd(const Ccsd&) = delete;
  Ccsd& operator=(const Ccsd&) = delete;

  /// The sums of squares of the blocks of the vertex and the Fock matrix.
  [[nodiscard]] std::vector<double> input_norms();
  /// The least difference between a virtual and an occupied diagonal element of one spin.
  [[nodiscard]] double gap() const;
  /// From the orbital energies. It overwrites the amplitudes.
  double mp2_energy();

  /// Widens every gap by which a step divides, and forgets the earlier steps.
  void set_shift(double shift);
  void start_at_first_order();
  /// Takes t1 and t2 from the source, where it has them.
  void take_guess();
  /// Takes some of the amplitudes. It does not communicate.
  void take(const Slab& slab);

  /// The correlation energy of the amplitudes as they are.
  double energy();
  double norm() { return std::sqrt(dot(x_.t, x_.t)); }
  double t1_diagnostic();

  /// Nothing, with the amplitudes as they were, once `should_stop` says so.
  std::optional<Outcome> iterate(bool is_low, const std::function<bool()>& should_stop);

  /// The source with a copy of the amplitudes as they are. It may outlive this object.
  std::shared_ptr<Computed> results();

 private:
  /// With each distinct amplitude counted about once, as in PySCF.
  double dot(const theory::Amplitudes& x, const theory::Amplitudes& y);
  void set_gaps(const std::function<double(Index a, Index i)>& gap);
  void extrapolate();

  const CcsdPlan& plan_;
  const theory::Ccsd& x_ = plan_.equations;
  const double spins_ = plan_.indices->spins;
  Source& source_;
  const checks::OrbitalInput& input_;
  Context& context_;
  std::shared_ptr<Computed> results_;
  Pool pool_;
  Workspace workspace_;
  tensor::Executor::Routine energy_, step_;
  Residuals residuals_{x_.residuals, plan_.increments, x_.t.doubles, spins_ / 4, workspace_};
  double last_step_ = 0;
  Diis diis_;
};

}  // namespace tercet::solver
