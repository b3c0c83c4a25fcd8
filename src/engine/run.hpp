#pragma once

#include <optional>
#include <vector>

#include "checkpoint/checkpointer.hpp"
#include "checks/inspector.hpp"
#include "engine/engine.hpp"
#include "engine/sweep.hpp"
#include "plan/planner.hpp"

namespace tercet {

namespace solver {
class Seed;
class TriplesSums;
}  // namespace solver

/// What a run has before it looks at the input.
struct Setting {
  Source& source;
  const Options& options;
  const Calculation& calculation;
  Communicator& comm;
  Supervisor& supervisor;
  Context& context;
  const Experiment& experiment;
  checks::Findings solved{};  ///< What CCSD has found, if the run has solved it.
  /// Takes the derivatives of finished triples on through Λ. False if it has not got to the end.
  std::function<bool(solver::Seed&)> differentiate{};
};

/// An input with its plans and its finished tasks, and the steps of which a Scheme is made. All
/// that communicates is collective.
class Run : public Setting {
 public:
  /// Reads the small tensors and the checkpoint, and plans. `may_copy` is the Checkpointer's.
  Run(const Setting& setting, std::vector<Recipe> recipes, bool may_copy);

  [[nodiscard]] const Plans& plans() const { return *plans_; }
  /// The bytes of the pool that hold what the run has computed before the triples.
  [[nodiscard]] Index held_bytes() const { return held_bytes_; }
  [[nodiscard]] const TaskOrder& order() const { return *order_; }
  [[nodiscard]] const Orbitals& orbitals() const { return input_.orbitals; }
  /// Its energies are those of one cell.
  [[nodiscard]] const checks::Findings& findings() const { return findings_; }
  [[nodiscard]] Ledger& ledger() { return ledger_; }
  /// Whether the derivatives, if any are wanted, have been delivered.
  bool finish_derivatives();
  [[nodiscard]] const Tally& tally() const { return tally_; }

  // What the first load can show. Either one leaves other plans, and no task finished in them.
  [[nodiscard]] bool has_broken_labels() const { return !findings_.broken_labels.empty(); }
  void drop_labels();
  void drop_low_precision();

  [[nodiscard]] std::unique_ptr<Sweep> open(const Plan& plan);
  /// The first load checks the input, and the checkpoint against it. Each later one must find the
  /// same input. Nothing if the run was stopped, or if the labels turn out to be broken.
  std::optional<Loaded> load(Sweep& sweep, const Wanted& wanted, const Scales& scales);

  /// The tasks that the first sweep has yet to do.
  [[nodiscard]] TaskSet tasks_to_do(std::span<const FinishedTask> finished) const;
  /// Runs them within the user's limits, and reports progress.
  void sweep_first(Sweep& sweep, const TaskSet& tasks, const Scales& scales,
                   std::vector<FinishedTask>& finished);
  /// Runs more tasks in FP64.
  void sweep_more(Sweep& sweep, const TaskSet& tasks, const Scales& scales);

  /// Whether a load has got through, so that the ledger is fit to be saved.
  [[nodiscard]] bool is_loaded() const { return first_fingerprint_.has_value(); }
  [[nodiscard]] Checkpointer& checkpointer() { return checkpointer_; }

 private:
  void plan(bool wants_labels);
  [[nodiscard]] Machine machine() const;
  void follow_checkpoint(bool& wants_labels);
  void accept_first(const Loaded& loaded);
  [[nodiscard]] Sweep::Hooks hooks(bool reports_progress);

  std::vector<Recipe> recipes_;
  const checks::OrbitalInput input_;
  Observer warnings_;
  Checkpointer checkpointer_;
  Ledger ledger_;
  const bool is_resumed_;
  std::unique_ptr<Source> with_intermediates_;
  Index held_bytes_ = 0;
  std::optional<Plans> plans_;
  std::shared_ptr<solver::TriplesSums> sums_;  ///< If the plan has an adjoint.
  std::optional<TaskOrder> order_;
  checks::Findings findings_;
  std::optional<std::uint64_t> first_fingerprint_;
  Tally tally_;
};

}  // namespace tercet
