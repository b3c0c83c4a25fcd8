#include "engine/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/methods.hpp"
#include "engine/resuming.hpp"
#include "solver/intermediates.hpp"
#include "solver/triples_sums.hpp"
#include "tercet/error.hpp"

namespace tercet {

Run::Run(const Setting& setting, std::vector<Recipe> recipes, bool may_copy)
    : Setting(setting),
      recipes_(std::move(recipes)),
      input_(checks::read_orbitals(source, comm, options)),
      warnings_{.on_plan = {},
                .on_progress = {},
                .on_warning = [this](const std::string& text) { supervisor.warn(text); },
                .should_stop = {}},
      checkpointer_(options, identity_of(source.sizes(), recipes_.front(), input_.fingerprint),
                    comm, warnings_, may_copy),
      ledger_(checkpointer_.take_saved().value_or(Ledger{})),
      is_resumed_(ledger_.tile > 0),
      findings_(solved) {
  supervisor.doubt_input(input_.warnings);
  plan(options.symmetry);
}

void Run::follow_checkpoint(bool& wants_labels) {
  const std::string_view obstacle =
      obstacle_to_resuming(ledger_, options, input_.labels_fingerprint);
  if (!obstacle.empty()) checkpointer_.refuse(std::string(obstacle));
  const Options begun = as_begun(options, ledger_);
  wants_labels = begun.symmetry;
  if (recipes_.size() > 1) recipes_ = possible_recipes(source, begun);
}

void Run::plan(bool wants_labels) {
  if (is_resumed_) follow_checkpoint(wants_labels);
  const auto methods =
      methods_of(recipes_, labels_to_use(input_.labels, source.sizes(), wants_labels));
  const Spaces& virtuals = methods.front()->virtuals;
  if (is_resumed_ && options.tile &&
      Layout::tile_size(virtuals, *options.tile) != Layout::tile_size(virtuals, ledger_.tile)) {
    checkpointer_.refuse(fmt::format("has tile {}, and resumes only with that or no --tile, not {}",
                                     ledger_.tile, *options.tile));
  }

  with_intermediates_.reset();
  sums_.reset();
  ledger_.makes_intermediates = makes_intermediates(source, options);
  if (ledger_.makes_intermediates) {
    // Amplitudes that were solved for lie in the blocks of the labels that CCSD used.
    with_intermediates_ = solver::with_intermediates(
        source,
        labels_to_use(input_.labels, source.sizes(),
                      options.solve_ccsd ? options.symmetry : wants_labels),
        context);
  }
  held_bytes_ = context.held();
  plans_ = make_plans(methods, machine(),
                      is_resumed_ ? constraints_of(options, ledger_) : constraints_of(options));
  if (plans_->exact.scratch_bytes() > 0) {
    context.prepare_for_scratch([&](const std::string& text) { supervisor.warn(text); });
  }
  const Layout& layout = plans_->exact.layout;
  if (layout.method().has_adjoint) {
    sums_ = std::make_shared<solver::TriplesSums>(plans_->exact, input_.orbitals, context);
    held_bytes_ = context.held();
  }
  if (is_resumed_ && ledger_.tiles != layout.tile_count()) {
    checkpointer_.refuse(fmt::format("is damaged: it has {} tiles, expected {}", ledger_.tiles,
                                     layout.tile_count()));
  }
  comm.together("the plan", [&] { order_.emplace(layout); });
  ledger_.tile = layout.tile;
  ledger_.tiles = layout.tile_count();
  ledger_.labels = layout.method().has_labels() ? input_.labels_fingerprint : 0;
  ledger_.from_vertex = layout.method().from_vertex();
  ledger_.half_grid =
      ledger_.from_vertex ? std::optional(!layout.method().full_grid) : std::nullopt;
  if (!options.timeout) {
    // On top of the usual deadline comes a step on the slowest device that anybody would use.
    const double step = layout.flop(order_->at(0)) * real(plans_->exact.batch);
    comm.set_timeout(Communicator::default_timeout +
                     step / plans_->exact.machine.profile.slowest_rate);
  }
}

Machine Run::machine() const {
  Machine machine = context.machine();
  machine.profile.holds_both_precisions =
      experiment.shares_load.value_or(machine.profile.holds_both_precisions);
  return machine;
}

void Run::drop_low_precision() { plans_ = Plans{plans_->exact, {}}; }

void Run::drop_labels() {
  supervisor.doubt_input({{std::exchange(findings_.broken_labels, {})}});
  plan(false);
}

std::unique_ptr<Sweep> Run::open(const Plan& plan) {
  return std::make_unique<Sweep>(plan, context, supervisor, tally_,
                                 sums_ ? sums_->memory() : nullptr);
}

bool Run::finish_derivatives() { return !differentiate || differentiate(*sums_); }

std::optional<Loaded> Run::load(Sweep& sweep, const Wanted& wanted, const Scales& scales) {
  const Loaded loaded = sweep.load(with_intermediates_ ? *with_intermediates_ : source, input_,
                                   {scales, wanted, !is_loaded(), {}, experiment.places});
  if (!loaded.is_whole) return {};
  if (!is_loaded()) accept_first(loaded);
  if (has_broken_labels()) return {};
  if (loaded.fingerprint == first_fingerprint_) return loaded;
  checkpointer_.save(ledger_);  // All its tasks are of the input as it first was.
  throw InputError(
      "the input has changed during the run: its tensors differ from those that were first loaded");
}

void Run::accept_first(const Loaded& loaded) {
  comm.together("the load", [&] { source.verify_unchanged(); });
  ledger_.fingerprint = loaded.fingerprint + input_.fingerprint + input_.fock_fingerprint;
  checkpointer_.verify(ledger_);
  findings_ = options.solve_ccsd ? solved : loaded.findings;
  // Its tasks were done with the labels, which were accepted then.
  if (is_resumed_) findings_.broken_labels.clear();
  if (has_broken_labels()) return;  // The next plan may take other tensors, and looks again.
  if (!options.solve_ccsd) findings_.divide_among(calculation.cells.value_or(1));
  comm.together("the checks of the input", [&] { checks::judge_record(calculation, findings_); });
  supervisor.doubt_input(findings_.warnings);
  first_fingerprint_ = loaded.fingerprint;
}

TaskSet Run::tasks_to_do(std::span<const FinishedTask> finished) const {
  if (!experiment.sample_flop) return TaskSet::all_but(order(), finished);
  const double all = real(order().count());
  const double count =
      std::min(all, all * *experiment.sample_flop / plans_->exact.layout.method().flop());
  return TaskSet::even_sample(order(), round_up(static_cast<Index>(count) + 1, comm.size()));
}

Sweep::Hooks Run::hooks(bool reports_progress) {
  return {[this] { return checkpointer_.due(); }, [this] { checkpointer_.save(ledger_); },
          reports_progress};
}

void Run::sweep_first(Sweep& sweep, const TaskSet& tasks, const Scales& scales,
                      std::vector<FinishedTask>& finished) {
  Index limit = options.max_tasks.value_or(Share::unlimited);
  if (options.max_tuples) {
    const Index per_task = ledger_.tile * ledger_.tile * ledger_.tile;
    limit = std::min(limit, (*options.max_tuples - 1) / per_task + 1);
  }
  sweep.run({tasks, comm.rank(), comm.size(), limit}, sums_ ? sums_->orbitals() : input_.orbitals,
            scales, finished, hooks(true));
}

void Run::sweep_more(Sweep& sweep, const TaskSet& tasks, const Scales& scales) {
  sweep.run({tasks, comm.rank(), comm.size()}, input_.orbitals, scales, ledger_.exact,
            hooks(false));
}

}  // namespace tercet
