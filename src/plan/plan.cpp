#include "plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plan/sum_places.hpp"
#include "plan/task_order.hpp"

namespace tercet {
namespace {

// Sizes are doubles until they are known to fit, as those of an impossible job can pass 2⁶³.
double aligned(double bytes) { return std::ceil(bytes / pool_alignment) * pool_alignment; }

/// Enough tasks to make a step's fixed cost small, and few enough to leave steps to overlap.
Index batch_size(const Layout& layout, const Machine& machine) {
  const Index workers = machine.profile.workers;
  const double by_work = std::clamp(machine.profile.step_flop / std::max(1.0, layout.usual_flop()),
                                    1.0, 64 * real(workers));
  const Index per_rank = layout.task_count() / machine.ranks;
  const Index by_count = machine.ranks == 1 ? per_rank : std::max(workers, per_rank / 32);
  // Workers cannot share a fragment's task, so a step has as many for each.
  const Index multiple = layout.method().projects() ? workers : 1;
  return std::min(
      {round_up(static_cast<Index>(by_work), multiple), by_count, Plan::energy_capacity});
}

/// Every rank lists the tasks and their energies outside the pool. Where tiny tiles make that list
/// longer than the allowance for such things, the pool gives way.
double excess_of_results(const Plan& plan) {
  constexpr double allowance = 200 * MiB;
  const double tasks = real(plan.layout.task_count());
  const double copies = 1.5 + 1.0 / plan.machine.ranks;  // With room to merge, and a rank's own.
  return std::ceil(std::max(
      0.0, tasks * sizeof(FinishedTask) * copies + TaskOrder::bytes(plan.layout) - allowance));
}

/// A plan with its two free choices open: the share of its blocks that a rank keeps in the pool,
/// and the cache's reach. At reach 1 the slots hold the slices of one task.
class Draft {
 public:
  Draft(const Layout& layout, const Machine& machine) : plan_{layout, machine} {
    for (const Family family : families) {
      plan_.storage[family].distribution = Distribution(layout, family, machine.ranks);
    }
    plan_.batch = batch_size(layout, machine);
    if (layout.method().has_adjoint) plan_.sum_bytes = SumPlaces(layout).bytes;
  }

  /// The least share that the host tier leaves to the pool.
  [[nodiscard]] double least_share() const {
    double owned = 0;
    for (const Storage& storage : plan_.storage.items) owned += storage.distribution.owned_bytes();
    return std::max(0.0, 1 - real(plan_.machine.host_tier()) / owned);
  }

  /// Makes both choices, and returns the memory that they take.
  double choose(double share, double reach) {
    plan_.reach = reach;
    double bytes = real(plan_.sum_bytes);
    for (const Family family : families) {
      Storage& storage = plan_.storage[family];
      const Distribution& distribution = storage.distribution;
      const auto rounds = distribution.rounds_holding(share * distribution.owned_bytes());
      in_pool_[family] = rounds.bytes;
      const Index fewest_owned =
          std::min(rounds.count, distribution.slices() / plan_.machine.ranks);
      storage.slots_for_all =
          distribution.slices() - (distribution.has_whole_slices() ? fewest_owned : 0);
      storage.slots = slots(family, reach);
      bytes += rounds.bytes + real(storage.slots) * real(distribution.slot_bytes());
    }
    for_each_region([&](Region&, double size, int copies) { bytes += size * copies; });
    return bytes + excess_of_results(plan_);
  }

  /// Gives more lanes the `room` that the last choice leaves.
  void add_lanes(double room) {
    const Profile& device = plan_.machine.profile;
    const double products = aligned(plan_.layout.product_bytes());
    const bool has_small_tasks =
        plan_.layout.bands == 1 && plan_.layout.usual_flop() <= device.lane_flop &&
        products / plan_.layout.packing.element_bytes <= real(device.lane_elements);
    if (!has_small_tasks || !plan_.holds_everything()) return;
    const double fitting =
        1 + room / (products + aligned(plan_.layout.kept_bytes()) + real(device.lane_bytes));
    plan_.lanes = static_cast<int>(std::min({fitting, real(plan_.batch), real(device.lanes)}));
  }

  /// The plan of the last choice.
  Plan finish() && {
    const auto take = [](Index& end, Index bytes) { return std::exchange(end, end + bytes); };
    for (const Family family : families) {
      Storage& storage = plan_.storage[family];
      const Distribution& distribution = storage.distribution;
      storage.in_pool = static_cast<Index>(in_pool_[family]);
      storage.pool_offset = take(plan_.pool_bytes, storage.in_pool);
      storage.slots_offset = take(plan_.pool_bytes, storage.slots * distribution.slot_bytes());
      storage.host_offset =
          take(plan_.host_bytes, static_cast<Index>(distribution.owned_bytes()) - storage.in_pool);
    }
    for_each_region([&](Region& region, double size, int copies) {
      region.bytes = static_cast<Index>(size);
      region.offset = take(plan_.pool_bytes, region.bytes * copies);
    });
    if (plan_.adjoint_products.bytes == 0) plan_.adjoint_products = plan_.products;
    return std::move(plan_);
  }

 private:
  [[nodiscard]] Index slots(Family family, double reach) const {
    const Index for_all = plan_.storage[family].slots_for_all;
    const Index per_task = slices_per_task(plan_.layout.method(), family);
    const double wanted = real(per_task) * (is_of_tile_pair(family) ? reach * reach : reach);
    // With the cache off, all that is of use is room for this step and the next.
    const Index useful =
        plan_.machine.cache ? for_all : 2 * std::min(for_all, per_task * plan_.batch);
    return std::min(static_cast<Index>(wanted), useful);
  }

  template <class Visit>
  void for_each_region(Visit visit) {
    const Layout& layout = plan_.layout;
    const Profile& device = plan_.machine.profile;
    const Method& method = layout.method();
    visit(plan_.products, aligned(layout.product_bytes()), device.workers * plan_.lanes);
    visit(plan_.kept, aligned(layout.kept_bytes()), device.workers * plan_.lanes);
    visit(plan_.orbitals, aligned(real(layout.table_bytes())), 1);
    visit(plan_.workspace, real(device.workspace_bytes + (plan_.lanes - 1) * device.lane_bytes), 1);
    visit(plan_.spare, real(device.spare_bytes), 1);
    if (!method.has_adjoint) return;
    if (method.is_antisymmetric())
      visit(plan_.adjoint_products, aligned(layout.product_bytes()), 1);
    visit(plan_.adjoint_rights, real(plan_.storage[Family::right].distribution.slot_bytes()),
          order_count(method.form));
    visit(plan_.adjoint_energies, aligned(real(plan_.batch) * sizeof(double)), 1);
  }

  Plan plan_;
  PerFamily<double> in_pool_;
};

/// The largest x in [low, high] for which `holds`, which does at `low`.
template <class Predicate>
double largest(double low, double high, Predicate holds) {
  if (holds(high)) return high;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    (holds(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

Home Plan::home(Slice slice, Index block) const {
  const Storage& kept = storage[slice.family];
  const auto [rank, offset] = kept.distribution.owner(layout, slice, block);
  if (offset < kept.in_pool) return {rank, false, kept.pool_offset + offset};
  return {rank, true, kept.host_offset + offset - kept.in_pool};
}

std::optional<Index> Plan::resident(Slice slice, int rank) const {
  if (cut(slice).blocks == 0) return 0;
  if (is_made(layout.method(), slice.family)) return {};
  if (!storage[slice.family].distribution.has_whole_slices()) return {};
  const Home place = home(slice, 0);
  if (place.rank != rank || place.on_host) return {};
  return place.offset;
}

bool Plan::holds_everything() const {
  return std::all_of(families.begin(), families.end(), [&](Family family) {
    const Storage& kept = storage[family];
    return is_made(layout.method(), family) || kept.slots_for_all == 0 ||
           (machine.cache && kept.slots == kept.slots_for_all);
  });
}

Index Plan::owned_bytes() const {
  double bytes = 0;
  for (const Storage& kept : storage.items) bytes += kept.distribution.owned_bytes();
  return static_cast<Index>(bytes);
}

int slices_per_task(const Method& method, Family family) {
  return is_of_tile_pair(family) && !is_triangular(method, family) ? 6 : 3;
}

std::optional<Plan> fit(const Layout& layout, const Machine& machine) {
  if (buffer_bytes(layout, machine) > real(machine.memory)) return {};
  Draft draft(layout, machine);
  const auto fits = [&](double share, double reach) {
    return draft.choose(share, reach) <= real(machine.memory);
  };
  double share = 1;
  if (!fits(1, 1)) {
    // Blocks must go to the host tier. Set room aside to prefetch them, then keep all that fit.
    const double least = draft.least_share();
    if (!fits(least, 1)) return {};
    const double reach = largest(1, 3, [&](double r) { return fits(least, r); });
    share = largest(least, 1, [&](double s) { return fits(s, reach); });
  }
  const double everything = real(layout.tile_count()) + 1;
  const double reach = largest(1, everything, [&](double r) { return fits(share, r); });
  draft.add_lanes(real(machine.memory) - draft.choose(share, reach));
  return std::move(draft).finish();
}

double buffer_bytes(const Layout& layout, const Machine& machine) {
  return (layout.product_bytes() + layout.kept_bytes()) * machine.profile.workers;
}

double least_memory(const Layout& layout, const Machine& machine) {
  Draft draft(layout, machine);
  return std::min(draft.choose(1, 1), draft.choose(draft.least_share(), 1));
}

}  // namespace tercet
