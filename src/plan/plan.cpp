#include "plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "plan/task_order.hpp"

namespace tercet {
namespace {

constexpr Index alignment = 256;  // What cuBLAS asks of its workspace.
/// Slices are cut into blocks until each rank owns this many, which evens memory to an eighth.
constexpr Index least_blocks_per_rank = 8;

// Sizes are doubles until they are known to fit, as those of an impossible job can pass 2⁶³.
double real(Index n) { return static_cast<double>(n); }
double aligned(double bytes) { return std::ceil(bytes / alignment) * alignment; }

Shelf deal(const Layout& layout, Kind kind, int ranks) {
  Shelf shelf;
  shelf.slices = layout.slice_count(kind);
  if (shelf.slices == 0) return shelf;
  const Index bytes = layout.slice_bytes(kind);
  shelf.is_made = kind == Kind::right && layout.problem.from_vertex();
  const Index blocks =
      ranks == 1 || shelf.is_made ? 1 : ceil_div(least_blocks_per_rank * ranks, shelf.slices);
  shelf.block_bytes = round_up(ceil_div(bytes, blocks), alignment);
  shelf.blocks_per_slice = ceil_div(bytes, shelf.block_bytes);
  shelf.owned = shelf.is_made ? 0 : ceil_div(shelf.slices * shelf.blocks_per_slice, ranks);
  return shelf;
}

/// Enough tasks to make a step's fixed cost small, and few enough to leave steps to overlap.
Index batch_size(const Layout& layout, const Machine& machine) {
  const Index workers = machine.is_gpu ? 1 : machine.threads;
  const double step_flop = real(workers) * (machine.is_gpu ? 5e12 : 1e10);
  const double by_work = std::clamp(step_flop / (6 * layout.flop({})), 1.0, 64 * real(workers));
  const Index per_rank = TaskOrder(layout.virtuals.count()).count() / machine.ranks;
  const Index by_count = machine.ranks == 1 ? per_rank : std::max(workers, per_rank / 32);
  return std::min({static_cast<Index>(by_work), by_count, Plan::energy_capacity});
}

/// Every rank lists the energies of all tasks outside the pool. Where tiny tiles make that list
/// longer than the allowance for such things, the pool gives way.
double excess_of_results(const Plan& plan) {
  constexpr double allowance = 200 * MiB;
  const double tasks = real(TaskOrder(plan.layout.virtuals.count()).count());
  const double copies = 1.5 + 1.0 / plan.machine.ranks;  // With room to merge, and a rank's own.
  return std::ceil(std::max(0.0, tasks * sizeof(FinishedTask) * copies - allowance));
}

/// A plan with its two free choices open: the share of its blocks that a rank keeps in the pool,
/// and the cache's reach. At reach 1 the slots hold the slices of one task.
class Draft {
 public:
  Draft(const Layout& layout, const Machine& machine) : plan_{layout, machine} {
    for (const Kind kind : kinds) plan_.shelves[kind] = deal(layout, kind, machine.ranks);
    plan_.batch = batch_size(layout, machine);
  }

  /// The least share that the host tier leaves to the pool.
  [[nodiscard]] double least_share() const {
    double owned = 0;
    for (const Shelf& shelf : plan_.shelves.items) {
      owned += real(shelf.owned) * real(shelf.block_bytes);
    }
    return std::max(0.0, 1 - real(plan_.machine.host_memory) / owned);
  }

  /// Makes both choices, and returns the memory that they take.
  double choose(double share, double reach) {
    plan_.reach = reach;
    double bytes = 0;
    for (const Kind kind : kinds) {
      Shelf& shelf = plan_.shelves[kind];
      shelf.in_pool = static_cast<Index>(std::ceil(share * real(shelf.owned)));
      const bool used_in_place = shelf.blocks_per_slice == 1;
      const Index fewest_owned = std::min(shelf.in_pool, shelf.slices / plan_.machine.ranks);
      shelf.slots_for_all = shelf.slices - (used_in_place ? fewest_owned : 0);
      shelf.slots = slots(kind, reach);
      bytes += real(shelf.in_pool + shelf.slots * shelf.blocks_per_slice) * real(shelf.block_bytes);
    }
    for_each_region([&](Region&, double size, int copies) { bytes += size * copies; });
    return bytes + excess_of_results(plan_);
  }

  /// The plan of the last choice.
  Plan finish() {
    const auto take = [](Index& end, Index bytes) { return std::exchange(end, end + bytes); };
    for (Shelf& shelf : plan_.shelves.items) {
      shelf.pool_offset = take(plan_.pool_bytes, shelf.in_pool * shelf.block_bytes);
      shelf.slots_offset = take(plan_.pool_bytes, shelf.slots * shelf.slice_bytes());
      shelf.host_offset = take(plan_.host_bytes, (shelf.owned - shelf.in_pool) * shelf.block_bytes);
    }
    for_each_region([&](Region& region, double size, int copies) {
      region.bytes = static_cast<Index>(size);
      region.offset = take(plan_.pool_bytes, region.bytes * copies);
    });
    return plan_;
  }

 private:
  [[nodiscard]] Index slots(Kind kind, double reach) const {
    const Index for_all = plan_.shelves[kind].slots_for_all;
    const Index per_task = is_of_tile_pair(kind) ? 6 : 3;
    const double wanted = real(per_task) * (is_of_tile_pair(kind) ? reach * reach : reach);
    // With the cache off, all that is of use is room for this step and the next.
    const Index useful =
        plan_.machine.cache ? for_all : 2 * std::min(for_all, per_task * plan_.batch);
    return std::min(static_cast<Index>(wanted), useful);
  }

  template <class Visit>
  void for_each_region(Visit visit) {
    const Layout& layout = plan_.layout;
    const Machine& machine = plan_.machine;
    const Problem& problem = layout.problem;
    const Index singles = problem.no * problem.planes() * problem.planes() * 2;
    const Index orbitals = problem.no + layout.padded_virtuals() * (1 + singles);
    visit(plan_.products, aligned(product_bytes(layout)), machine.is_gpu ? 1 : machine.threads);
    visit(plan_.orbitals, aligned(real(orbitals) * sizeof(double)), 1);
    if (!machine.is_gpu) return;
    visit(plan_.energies, Plan::energy_capacity * sizeof(Energy), 1);
    visit(plan_.workspace, 65 * MiB, 1);  // On Hopper, cuBLAS asks for 32 per stream.
    visit(plan_.scratch, MiB, 1);
  }

  Plan plan_;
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
  const Shelf& shelf = shelves[slice.kind];
  const Index number = slice.number * shelf.blocks_per_slice + block;
  const Index nth = number / machine.ranks;
  // Each round of the deal starts one rank on, or a rank would own a whole column of tile pairs
  // whenever the ranks divide the tiles, and every rank would ask it at once.
  const auto rank = static_cast<int>((number + nth) % machine.ranks);
  if (nth < shelf.in_pool) return {rank, false, shelf.pool_offset + nth * shelf.block_bytes};
  return {rank, true, shelf.host_offset + (nth - shelf.in_pool) * shelf.block_bytes};
}

std::optional<Index> Plan::resident(Slice slice, int rank) const {
  const Shelf& shelf = shelves[slice.kind];
  if (shelf.is_made || shelf.blocks_per_slice > 1) return {};
  const Home place = home(slice, 0);
  if (place.rank != rank || place.on_host) return {};
  return place.offset;
}

bool Plan::holds_everything() const {
  return std::all_of(shelves.items.begin(), shelves.items.end(), [&](const Shelf& shelf) {
    return shelf.is_made || shelf.slots_for_all == 0 ||
           (machine.cache && shelf.slots == shelf.slots_for_all);
  });
}

Index Plan::owned_bytes() const {
  Index bytes = 0;
  for (const Shelf& shelf : shelves.items) bytes += shelf.owned * shelf.block_bytes;
  return bytes;
}

std::optional<Plan> fit(const Layout& layout, const Machine& machine) {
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
  const double everything = real(layout.virtuals.count()) + 1;
  draft.choose(share, largest(1, everything, [&](double r) { return fits(share, r); }));
  return draft.finish();
}

double least_memory(const Layout& layout, const Machine& machine) {
  Draft draft(layout, machine);
  return std::min(draft.choose(1, 1), draft.choose(draft.least_share(), 1));
}

double product_bytes(const Layout& layout) {
  const Problem& problem = layout.problem;
  const auto orders = [](const Tiling& tiling) {
    return tiling.count() > 2 ? 6.0 : 2 * real(tiling.count()) - 1;
  };
  const double matrices = orders(layout.virtuals) * orders(layout.occupied) * problem.channels();
  const double products = matrices * std::pow(real(layout.width(0) * layout.occupied.size), 3) *
                          layout.packing.element_bytes;
  // The same room takes ⟨bc|ek⟩ on its way from the vertex into R.
  const Index integrals = problem.from_vertex() ? layout.area(0, 0) * problem.nv * problem.no : 0;
  return problem.planes() * std::max(products, real(integrals) * sizeof(double));
}

}  // namespace tercet
