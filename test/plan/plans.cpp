#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <map>
#include <random>

#include "plan/planner.hpp"
#include "plan/schedule.hpp"
#include "plan/simulation.hpp"
#include "plan/triples.hpp"
#include "tercet/error.hpp"

using namespace tercet;

namespace {

Machine gpus(int ranks, Index memory = 80 * GiB) {
  return {.ranks = ranks, .is_gpu = true, .memory = memory};
}

/// Follows what lies in one rank's slots, and checks that each task finds its slices there.
class Replay {
 public:
  Replay(const Plan& plan, int rank) : plan_(plan), rank_(rank) {}

  void bring(const std::vector<Fetch>& fetches, bool overlaps) {
    for (const Fetch& fetch : fetches) {
      is_sound =
          is_sound && !(overlaps && std::count(in_use_.begin(), in_use_.end(), fetch.place) > 0);
      put(fetch.slice, fetch.place);
    }
  }

  void run(const Step& step) {
    const Layout& layout = plan_.layout;
    bring(step.early, true);
    bring(step.late, false);
    in_use_.clear();
    for (const Make& make : step.makes) {
      expect(layout.slice(Kind::vertex, make.b_tile), make.vertex_b);
      expect(layout.slice(Kind::vertex, make.c_tile), make.vertex_c);
      expect(layout.slice(Kind::pair, make.b_tile, make.c_tile), make.pair);
      put(layout.slice(Kind::right, make.b_tile, make.c_tile), make.place);
    }
    for (const PlacedTask& placed : step.tasks) {
      const auto [a, b, c] = placed.task;
      for (int order = 0; order < 6; ++order) {
        const auto [p, q, r] = arranged({a, b, c}, order);
        expect(layout.slice(Kind::left, p), placed.left[0][order]);
        expect(layout.slice(Kind::right, q, r), placed.right[0][order]);
        if (!layout.problem.ct) continue;
        expect(layout.slice(Kind::left_j, p), placed.left[1][order]);
        expect(layout.slice(Kind::right_j, q, r), placed.right[1][order]);
      }
      expect(layout.slice(Kind::pair, b, c), placed.pair[0]);
      expect(layout.slice(Kind::pair, a, c), placed.pair[1]);
      expect(layout.slice(Kind::pair, a, b), placed.pair[2]);
    }
  }

  bool is_sound = true;

 private:
  void put(Slice slice, Index place) {
    const Shelf& shelf = plan_.shelves[slice.kind];
    const Index slot = (place - shelf.slots_offset) / shelf.slice_bytes();
    is_sound = is_sound && place >= shelf.slots_offset && slot < shelf.slots;
    slots_[place] = slice;
  }
  void expect(Slice slice, Index place) {
    in_use_.push_back(place);
    is_sound = is_sound && (plan_.resident(slice, rank_) == place ||
                            (slots_.contains(place) && slots_[place] == slice));
  }

  const Plan& plan_;
  int rank_;
  std::map<Index, Slice> slots_;
  std::vector<Index> in_use_;
};

void check_schedules(const Plan& plan) {
  const TaskSet tasks = TaskSet::all(plan.layout.virtuals.count());
  Index done = 0;
  Index fetched_in_loop = 0;
  Step step;
  for (int rank = 0; rank < plan.machine.ranks; ++rank) {
    Schedule schedule(plan, {tasks, rank, plan.machine.ranks}, rank);
    Replay replay(plan, rank);
    replay.bring(schedule.preload(), false);
    while (!schedule.finished()) {
      schedule.next(step);
      replay.run(step);
      done += std::ssize(step.tasks);
      fetched_in_loop += std::ssize(step.early) + std::ssize(step.late);
    }
    BOOST_TEST_REQUIRE(replay.is_sound, "on rank " << rank);
  }
  BOOST_TEST(done == tasks.size());
  if (plan.holds_everything()) BOOST_TEST(fetched_in_loop == 0);
}

/// No two blocks share a place, and every rank owns about the same.
void check_owners(const Plan& plan) {
  for (const Kind kind : kinds) {
    const Shelf& shelf = plan.shelves[kind];
    if (shelf.is_made || shelf.slices == 0) continue;
    std::vector<std::vector<Index>> places(plan.machine.ranks);
    for (Index n = 0; n < shelf.slices * shelf.blocks_per_slice; ++n) {
      const Home home = plan.home(plan.layout.slice(kind, n / shelf.blocks_per_slice),
                                  n % shelf.blocks_per_slice);
      BOOST_TEST_REQUIRE(home.offset + shelf.block_bytes <=
                         (home.on_host ? plan.host_bytes : shelf.slots_offset));
      places.at(home.rank).push_back(home.on_host ? -1 - home.offset : home.offset);
    }
    for (std::vector<Index>& own : places) {
      std::sort(own.begin(), own.end());
      BOOST_TEST_REQUIRE((std::adjacent_find(own.begin(), own.end()) == own.end()));
      BOOST_TEST_REQUIRE((std::ssize(own) == shelf.owned || std::ssize(own) == shelf.owned - 1));
    }
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(random_plans_keep_their_budget_and_feed_every_task) {
  std::mt19937_64 generator(7);
  const auto below = [&](Index n) { return static_cast<Index>(generator() % n); };
  for (int trial = 0; trial < 150; ++trial) {
    const Problem problem{.no = below(12) + 1,
                          .nv = below(50) + 1,
                          .is_complex = below(2) == 0,
                          .ct = below(2) == 0,
                          .naux = below(2) * below(30)};
    Machine machine{.ranks = static_cast<int>(below(3) == 0 ? below(3000) + 1 : below(6) + 1),
                    .is_gpu = below(2) == 0,
                    .threads = static_cast<int>(below(8) + 1),
                    .cache = below(4) > 0,
                    .overlap = below(4) > 0};
    machine.host_memory = machine.is_gpu ? below(2) * below(20 * MiB) : 0;
    const Layout layout(problem, below(9) + 3, below(6) + 1, {machine.is_gpu ? 8 : 4, false, 8});
    const auto least = static_cast<Index>(least_memory(layout, machine));
    machine.memory = least - 1;
    BOOST_TEST(!fit(layout, machine).has_value());
    machine.memory = least + below(Index{1} << below(27));
    const Plan plan = fit(layout, machine).value();
    BOOST_TEST_CONTEXT("trial " << trial) {
      BOOST_TEST(plan.pool_bytes <= machine.memory);
      BOOST_TEST(plan.host_bytes <= machine.host_memory);
      check_owners(plan);
      check_schedules(plan);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_large_job_is_sound_on_thousands_of_ranks) {
  const Plan plan = make_plans({.no = 146, .nv = 591}, gpus(4096), {}).exact;
  BOOST_TEST(plan.shelves[Kind::left].blocks_per_slice > 1);
  check_owners(plan);
  check_schedules(plan);
}

BOOST_AUTO_TEST_CASE(what_a_rank_owns_falls_as_one_over_the_ranks) {
  const Layout layout({.no = 64, .nv = 640}, 8, 32, {8, false, 8});
  const Index whole = fit(layout, gpus(1, 1024 * GiB)).value().owned_bytes();
  for (const int ranks : {3, 50, 1000, 4096}) {
    const Index owned = fit(layout, gpus(ranks)).value().owned_bytes();
    BOOST_TEST(owned * ranks <= whole + whole / 8);  // The plan deals at least 8 blocks to each.
  }
}

BOOST_AUTO_TEST_CASE(the_fewest_ranks_fit_and_one_fewer_do_not) {
  const Problem problem{.no = 250, .nv = 2500};
  const int ranks = fewest_ranks(problem, gpus(1), {});
  BOOST_TEST(find_plans(problem, gpus(ranks), {}).has_value());
  BOOST_CHECK_EXCEPTION(
      make_plans(problem, gpus(ranks - 1), {}), MemoryError, [&](const Error& error) {
        return std::string(error.what()).find(std::to_string(ranks) + " ranks with that much") !=
               std::string::npos;
      });
}

BOOST_AUTO_TEST_CASE(the_largest_sizes_are_refused_without_overflow) {
  const Problem problem{.no = 10'000,
                        .nv = 20'000,
                        .is_complex = true,
                        .ct = true,
                        .naux = 10'000'000,
                        .complex_vertex = true};
  for (const Index tile : {1, 20'000})
    BOOST_CHECK_THROW(make_plans(problem, gpus(3), {tile, tile}), MemoryError);
}

BOOST_AUTO_TEST_CASE(the_energies_of_a_billion_tasks_count_against_the_memory) {
  const Layout layout({.no = 1, .nv = 2000}, 1, 1, {});
  BOOST_TEST(least_memory(layout, {.ranks = 4096}) > 1.3e9 * sizeof(FinishedTask));
}

BOOST_AUTO_TEST_CASE(the_model_scales_a_solid_to_a_thousand_gpus_and_sees_slow_links) {
  const Plan plan = make_plans({.no = 146, .nv = 591}, gpus(1024), {}).exact;
  const double ideal = plan.layout.problem.flop() / (1024 * 45e12);
  BOOST_TEST(ideal / simulate(plan, {45e12, 25e9, 5e-6}).seconds >= 0.9);
  BOOST_TEST(ideal / simulate(plan, {45e12, 1e9, 5e-6}).seconds < 0.5);
}
