#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "context/context.hpp"
#include "engine/reporting.hpp"
#include "engine/supervisor.hpp"
#include "plan/schedule.hpp"
#include "slices/fetcher.hpp"
#include "slices/loader.hpp"

namespace tercet {

/// One plan at work: its pool, loaded in one precision, and the loop over tasks. All calls are
/// collective.
class Sweep {
 public:
  struct Hooks {
    std::function<bool()> is_save_due;
    /// Called when the list of finished tasks is up to date.
    std::function<void()> save;
    bool reports_progress = true;
  };

  /// Allocates all that the loop will need, but for the `sums` of a plan that has an adjoint.
  Sweep(const Plan& plan, Context& context, Supervisor& supervisor, Tally& tally, std::byte* sums);

  /// `should_stop` of the request is filled in here.
  Loaded load(Source& source, const checks::OrbitalInput& input, LoadRequest request);

  /// In place of a load, where the two plans share one.
  void round_slices_of(const Sweep& exact);

  /// Does what is slow only the first time. `run` begins with it.
  void warm_up(const Orbitals& orbitals, const Scales& scales, std::span<const Fetch> fetches = {});

  /// Runs this rank's share, until it is done or the run is stopped. What all ranks have finished
  /// is merged into `finished`, which stays sorted.
  void run(const Share& share, const Orbitals& orbitals, const Scales& scales,
           std::vector<FinishedTask>& finished, const Hooks& hooks);

 private:
  void clear();
  void loop(Schedule& schedule, double total_flop, std::vector<FinishedTask>& finished,
            const Hooks& hooks);
  /// Returns the step's counted work.
  double record(const Step& step);
  void take_energies();
  [[nodiscard]] std::span<std::byte> spare() const;

  Plan plan_;
  const Context& context_;
  const Communicator& comm_;
  Supervisor& supervisor_;
  Tally& tally_;
  bool is_used_ = false;  ///< The pool is no longer zero.
  Pool pool_;
  Memory memory_ = pool_.memory();
  std::unique_ptr<Backend> backend_;
  std::optional<Fetcher> fetcher_;  ///< After the memory, as it must let go of it first.

  std::vector<FinishedTask> unshared_;  ///< Finished here, and not yet known to the other ranks.
  std::size_t with_energy_ = 0;         ///< The rest have theirs still in the back end.
};

}  // namespace tercet
