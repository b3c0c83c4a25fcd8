#include "engine/iterations.hpp"

#include <fmt/format.h>

#include <cmath>

#include "engine/resuming.hpp"

namespace tercet {
namespace {

constexpr Index usual_cycles = 100;
constexpr double same_start = 1e-4;  // Hartree. Looser limits leave less, and another root more.

checkpoint::Subject subject_of(const Source& source, const checks::OrbitalInput& input,
                               bool is_lambda) {
  return {.job = identity_of(source.sizes(), {.is_complex = solver::has_complex_amplitudes(source)},
                             input.fingerprint + static_cast<std::uint64_t>(source.sizes().naux)),
          .corrections = {is_lambda ? Correction::lambda : Correction::t},
          .is_ccsd = true};
}

}  // namespace

Iterations::Iterations(const Setting& setting, const checks::OrbitalInput& input, Of of)
    : Setting(setting),
      is_lambda_(of == Of::lambda),
      checkpointer_(options, subject_of(source, input, is_lambda_), comm,
                    [this](const std::string& text) { supervisor.warn(text); }) {}

std::shared_ptr<Source> Iterations::run(solver::FixedPoint& solver) {
  solver::Steering steering(options, solver.gap(), solver.has_guess(), is_lambda_);
  start(solver, steering);
  resumed_ = saved_number_ = last_.number;
  iterate(solver, steering);
  if (last_.number > saved_number_) save(solver, steering);
  has_converged_ = steering.has_converged(last_);
  error_ = steering.error(last_);
  if (!has_converged_ && !supervisor.is_stopped()) warn_unconverged(steering.shift);
  const std::shared_ptr<solver::Computed> results = solver.results();
  results->publish();
  return results;
}

bool Iterations::should_stop() {
  supervisor.vote({}, name_);
  return supervisor.is_stopped();
}

void Iterations::start(solver::FixedPoint& solver, solver::Steering& steering) {
  solver.set_shift(steering.shift);
  std::optional<double> of_guess;
  if (checkpointer_.has_saved() && solver.has_guess() && !is_lambda_) {
    solver.take_guess();
    of_guess = solver.signature();
  }
  const auto saved = checkpointer_.restore(source.sizes(), [&](const Slab& x) { solver.take(x); });
  if (!saved) return solver.take_guess();
  const auto is_close = [](double x, double y) {
    return std::abs(x - y) <= 1e-10 * (1 + std::abs(y));
  };
  if (!std::ranges::equal(state_of(solver).signature, saved->signature, is_close)) {
    if (is_lambda_) return;  // It is of other t. Linear equations lose nothing by any start.
    checkpointer_.refuse("is of another input: the vertex or the Fock matrix differs");
  }
  // A job that is started again gives its first guess again, so the checkpoint must win.
  if (of_guess && !(std::abs(*of_guess - saved->signature.back()) <= same_start)) {
    supervisor.warn(checkpoint::about(
        checkpointer_.path(),
        "takes the place of the amplitudes that were given; remove it to start from those"));
  }
  steering.has_guess = saved->has_guess;
  last_ = saved->last;
  last_.energy /= cells_;
  last_.change /= cells_;
  if (steering.has_converged(last_)) return;
  if (!is_lambda_ || method_of(options).singles == Tensor::l1) refuse_saved_triples();
  steering.after(last_, solver.norm());
  solver.set_shift(steering.shift = std::max(steering.shift, saved->shift));
}

void Iterations::refuse_saved_triples() const {
  comm.together(name_, [&] {
    const std::string& path = options.checkpoint_path;
    if (!comm.is_root() || path.empty() || !checkpoint::may_exist(path)) return;
    throw InputError(checkpoint::about(
        path,
        "holds triples of amplitudes that converged within looser limits; run with those limits, "
        "or remove it"));
  });
}

void Iterations::iterate(solver::FixedPoint& solver, solver::Steering& steering) {
  using Turn = solver::Steering::Turn;
  for (Index n = 0; n < options.max_cycle.value_or(usual_cycles) && !steering.has_converged(last_);
       ++n) {
    const Stopwatch clock;
    const auto outcome =
        solver.iterate(steering.is_low, steering.longest_step, [&] { return should_stop(); });
    if (!outcome) return;
    const double norm = solver.norm();
    const double energy = outcome->energy / cells_;
    // The step's second order stands in where a start makes the first vanish, as zeros do.
    const double first_change = (std::abs(outcome->added) + outcome->step * outcome->step) / cells_;
    last_ = {.number = last_.number + 1,
             .energy = energy,
             .change = last_.number == 0 ? first_change : energy - last_.energy,
             .residual = steering.residual_of(outcome->step),
             .seconds = clock.seconds(),
             .precision = steering.is_low ? Precision::mixed : Precision::fp64};
    is_lambda_ ? supervisor.report_lambda(last_) : supervisor.report(last_);
    const Turn turn = steering.has_converged(last_) ? Turn::go_on : steering.after(last_, norm);
    if (turn != Turn::go_on) solver.set_shift(steering.shift);
    if (turn == Turn::start_anew) solver.start_at_first_order();
    if (supervisor.vote({.save = checkpointer_.due()}, name_).save) save(solver, steering);
  }
}

AmplitudeCheckpointer::State Iterations::state_of(solver::FixedPoint& solver) const {
  AmplitudeCheckpointer::State state{last_};
  state.last.energy *= cells_;
  state.last.change *= cells_;
  std::ranges::copy(solver.input_norms(), state.signature.begin());
  state.signature.back() = solver.signature();
  return state;
}

void Iterations::save(solver::FixedPoint& solver, const solver::Steering& steering) {
  if (!checkpointer_.is_enabled()) return;
  AmplitudeCheckpointer::State state = state_of(solver);
  state.shift = steering.shift;
  state.has_guess = steering.has_guess;
  checkpointer_.save(state, [&](const auto& visit) { solver.results()->show(visit); });
  saved_number_ = last_.number;
}

void Iterations::warn_unconverged(double shift) {
  supervisor.warn(fmt::format(
      "{} has not converged after {} iterations: {}the residual is {:.1e}. So there is no {}. Go "
      "on from these amplitudes with a larger max_cycle, try a level_shift of {:.1f}, or check "
      "that the SCF is stable",
      name_, last_.number,
      is_lambda_
          ? ""
          : fmt::format("the last change of the energy is {:.1e} Hartree, and ", last_.change),
      last_.residual, is_lambda_ ? "result" : "energy", 2 * shift + 0.5));
}

}  // namespace tercet
