#include "plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "plan/cost.hpp"

namespace tercet {
namespace {

using SharedMethod = std::shared_ptr<const Method>;

/// Every rank keeps the energy of every task, so their number is held to some millions.
constexpr Index most_tiles = 320;

std::vector<Index> tiles(const Method& method, const Machine& machine,
                         const Constraints& constraints) {
  if (constraints.tile) return {*constraints.tile};
  const Index granule = machine.profile.exact.granule;
  const auto count = [&](Index size) {
    Index tiles = 0;
    for (const Space& space : method.virtuals) tiles += ceil_div(space.size, size);
    return tiles;
  };
  Index least = round_up(ceil_div(method.virtuals.orbitals(), most_tiles), granule);
  // Small spaces may have no more tiles of a smaller size.
  while (least > granule && count(least - granule) == count(least)) least -= granule;
  std::vector<Index> sizes;
  for (Index n = 0; n < 6; ++n) {
    sizes.push_back(Layout::tile_size(method.virtuals, least + n * granule));
  }
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

std::vector<Layout> layouts(const SharedMethod& method, const Constraints& constraints, Index tile,
                            const Packing& packing) {
  const Index largest = method->occupied.largest();
  std::vector<Index> sizes;
  for (const Index most : {64, 48, 32, 24, 16, 12, 8, 6, 5, 4, 3, 2, 1}) {
    sizes.push_back(constraints.occupied_tile.value_or(ceil_div(largest, ceil_div(largest, most))));
  }
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  std::vector<Layout> all;
  all.reserve(sizes.size());
  for (const Index size : sizes) all.emplace_back(method, tile, size, packing);
  return all;
}

double seconds_for_all(const Plan& plan) {
  return estimated_seconds(plan, real(plan.layout.task_count()));
}

std::optional<Plan> fastest(const std::vector<Layout>& candidates, const Machine& machine) {
  std::optional<Plan> best;
  for (const Layout& layout : candidates) {
    std::optional<Plan> plan = fit(layout, machine);
    if (plan && (!best || seconds_for_all(*plan) < seconds_for_all(*best))) best = std::move(plan);
  }
  return best;
}

double estimated_seconds(const Plans& plans) {
  if (!plans.low) return seconds_for_all(plans.exact);
  return seconds_for_all(*plans.low) + estimated_sample_seconds(plans);
}

/// With all of a rank's own slices in the pools, and half of the room that is left for each cache.
std::optional<Plans> sharing_a_load(const Layout& exact, const Layout& low, Machine machine) {
  const Index memory = machine.memory;
  if (buffer_bytes(exact, machine) + buffer_bytes(low, machine) > real(memory)) return {};
  machine.host_memory = machine.disk = 0;
  const double least = least_memory(low, machine);
  const double spare = real(memory) - least - least_memory(exact, machine);
  if (spare < 0) return {};
  machine.memory = static_cast<Index>(least + spare / 2);
  Plan first = fit(low, machine).value();
  machine.memory = memory - first.pool_bytes;
  return Plans{fit(exact, machine).value(), std::move(first), true};
}

/// The fastest way to add a first sweep in low precision to `exact`.
Plans mixed_plans(const Plan& exact, const SharedMethod& method, const Constraints& constraints) {
  const Machine& machine = exact.machine;
  const Index tile = exact.layout.tile;
  const std::vector<Layout> lows = layouts(method, constraints, tile, machine.profile.low);
  Plans best{exact, fastest(lows, machine)};
  if (!machine.profile.holds_both_precisions || !best.low) return best;
  for (const Layout& low : lows) {
    auto shared =
        sharing_a_load({method, tile, low.occupied_tile, machine.profile.exact}, low, machine);
    if (shared && estimated_seconds(*shared) < estimated_seconds(best)) best = std::move(*shared);
  }
  return best;
}

/// The model is rough, so mixed precision must win by a margin. Small jobs come many to a process,
/// so the first use of its kernels counts for no more than a job's load.
bool pays(const Plans& mixed, const Plan& exact) {
  const Profile& device = exact.machine.profile;
  const double warm_up = std::min(device.warm_up_seconds, estimated_load_seconds(exact));
  return device.is_slow_in_fp64 ||
         estimated_seconds(mixed) + warm_up < 0.8 * seconds_for_all(exact);
}

/// Tasks of several spaces differ widely, and ranks end within one of the largest of each other.
bool is_coarse(const Layout& layout, int ranks) {
  const Method& method = layout.method();
  return ranks > 1 && method.virtuals.count() > 1 &&
         layout.usual_flop() > 0.05 * method.flop() / ranks;
}

Machine suited_to(Methods methods, const Machine& machine) {
  return methods.front()->has_adjoint ? machine.for_adjoint() : machine;
}

/// The lower is the better. Where all are coarse, the job is too small for it to matter.
std::pair<bool, double> rating(const Plans& plans) {
  return {is_coarse(plans.exact.layout, plans.exact.machine.ranks), estimated_seconds(plans)};
}

std::optional<Plans> best_plans(const SharedMethod& method, const Machine& machine,
                                const Constraints& constraints) {
  std::optional<Plans> best;
  for (const Index tile : tiles(*method, machine, constraints)) {
    const auto exact = fastest(layouts(method, constraints, tile, machine.profile.exact), machine);
    if (!exact) continue;
    Plans plans{*exact, {}};
    if (constraints.mixed && exact->layout.task_count() >= fewest_tasks_for_mixed) {
      Plans mixed = mixed_plans(*exact, method, constraints);
      if (constraints.tile || pays(mixed, *exact)) plans = std::move(mixed);
    }
    if (!best || rating(plans) < rating(*best)) best = std::move(plans);
  }
  return best;
}

/// All layouts that a job may take in FP64, in which every job must fit.
std::vector<Layout> candidates(Methods methods, const Machine& machine,
                               const Constraints& constraints) {
  std::vector<Layout> all;
  for (const SharedMethod& method : methods) {
    for (const Index tile : tiles(*method, machine, constraints)) {
      for (Layout& layout : layouts(method, constraints, tile, machine.profile.exact)) {
        all.push_back(std::move(layout));
      }
    }
  }
  return all;
}

Index least_memory(Methods methods, Machine machine, const Constraints& constraints) {
  machine = suited_to(methods, machine);
  double least = real(unlimited_memory);
  for (const Layout& layout : candidates(methods, machine, constraints)) {
    if (buffer_bytes(layout, machine) < least)
      least = std::min(least, least_memory(layout, machine.at_its_largest()));
  }
  return static_cast<Index>(least);
}

/// What leaving the tiles to the planner would save. Smaller ones need not: they are padded.
std::string advice_on_tiles(Methods methods, const Machine& machine, const Constraints& constraints,
                            Index needed) {
  std::string advice;
  const auto offer = [&](const Constraints& freer, const std::string& way) {
    const Index less = least_memory(methods, machine, freer);
    if (size_text(less) == size_text(needed) || less > needed) return;
    advice += fmt::format("; {} each needs {}", way, size_text(less));
    needed = less;
  };
  if (constraints.tile_is_saved) {
    offer({.tile = constraints.tile}, "without --occupied-tile");
    offer({}, fmt::format("the checkpoint fixes the tile at {}, and in a new start with no tiles "
                          "given",
                          constraints.tile.value()));
  } else {
    offer({}, "without --tile and --occupied-tile");
  }
  return advice;
}

/// What else would hold the job.
std::string advice_on_tiers(Methods methods, Machine machine, const Constraints& constraints) {
  std::string advice;
  const Index room = std::exchange(machine.disk, unlimited_memory);
  if (const auto plans = find_plans(methods, machine, constraints)) {
    advice += fmt::format("; with --scratch DIR, each would keep {} on that disk{}",
                          size_text(plans->exact.host_bytes),
                          room > 0 ? ", where it now has room for " + size_text(room) : "");
  }
  const Method& method = *methods.back();
  if (!method.from_vertex() && !constraints.tile_is_saved) {
    advice += "; a vertex (density fitting) in place of stored integrals mostly takes far less";
  }
  return advice;
}

}  // namespace

double estimated_sample_seconds(const Plans& mixed) {
  // A second load looks for no mistakes, and fills only the slices that it needs.
  const double reload = mixed.share_load ? 0 : 0.5 * estimated_load_seconds(mixed.exact);
  return reload + estimated_seconds(mixed.exact, first_sample_size);
}

std::optional<Plans> find_plans(Methods methods, const Machine& machine,
                                const Constraints& constraints) {
  for (const SharedMethod& method : methods) {
    if (auto plans = best_plans(method, suited_to(methods, machine), constraints)) return plans;
  }
  if (machine.disk <= machine.host_tier()) return {};
  return find_plans(methods, machine.at_its_largest(), constraints);  // The last resort.
}

Plans make_plans(Methods methods, const Machine& machine, const Constraints& constraints) {
  if (auto plans = find_plans(methods, machine, constraints)) return std::move(*plans);
  const Index needed = least_memory(methods, machine, constraints);
  const int ranks = fewest_ranks(methods, machine, constraints);
  throw DoesNotFit(
      fmt::format("not enough memory: with {}, each needs {} and has {}; {}{}{}",
                  counted(machine.ranks, "rank"), size_text(needed), size_text(machine.memory),
                  ranks > 0 ? counted(ranks, "rank") + " with that much would do"
                            : "no number of ranks would do with that much",
                  advice_on_tiles(methods, machine, constraints, needed),
                  advice_on_tiers(methods, machine, constraints)),
      ranks);
}

int fewest_ranks(Methods methods, Machine machine, const Constraints& constraints) {
  constexpr int most_ranks = 1 << 20;
  machine = suited_to(methods, machine).at_its_largest();
  const std::vector<Layout> layouts = candidates(methods, machine, constraints);
  const auto holds = [&](int ranks) {
    machine.ranks = ranks;
    return std::any_of(layouts.begin(), layouts.end(), [&](const Layout& layout) {
      return buffer_bytes(layout, machine) <= real(machine.memory) &&
             least_memory(layout, machine) <= real(machine.memory);
    });
  };
  int enough = 1;
  for (; !holds(enough); enough *= 2) {
    if (enough == most_ranks) return 0;
  }
  for (int too_few = enough / 2; enough - too_few > 1;) {
    const int middle = (too_few + enough) / 2;
    (holds(middle) ? enough : too_few) = middle;
  }
  return enough;
}

}  // namespace tercet
