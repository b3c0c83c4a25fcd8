#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <map>
#include <random>
#include <utility>

#include "base/values.hpp"
#include "device/profiles.hpp"
#include "plan/methods.hpp"
#include "plan/planner.hpp"
#include "plan/schedule.hpp"
#include "plan/simulation.hpp"
#include "tercet/error.hpp"

using namespace tercet;
using namespace tercet::test;

namespace {

Machine gpus(int ranks, Index memory = 80 * GiB) {
  return {.ranks = ranks, .profile = gpu_profile(), .memory = memory};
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
    const Form form = layout.method().form;
    bring(step.early, true);
    bring(step.late, false);
    in_use_.clear();
    for (const Make& make : step.makes) {
      expect(layout.slice(Family::vertex, make.b_tile), make.vertex_b);
      expect(layout.slice(Family::vertex, make.c_tile), make.vertex_c);
      expect(layout.slice(Family::pair, make.b_tile, make.c_tile), make.pair);
      put(layout.slice(Family::right, make.b_tile, make.c_tile), make.place);
    }
    for (const PlacedTask& placed : step.tasks) {
      const auto [a, b, c] = placed.task;
      for (int order = 0; order < order_count(form); ++order) {
        const auto [p, q, r] = arranged({a, b, c}, virtual_order(form, order));
        expect(layout.slice(Family::left, p), placed.left[0][order]);
        expect(layout.slice(Family::right, q, r), placed.right[0][order]);
        if (!layout.method().corrections.ct) continue;
        expect(layout.slice(Family::left_bra, p), placed.left[1][order]);
        expect(layout.slice(Family::right_bra, q, r), placed.right[1][order]);
      }
      expect(layout.slice(Family::pair, b, c), placed.pair[0]);
      expect(layout.slice(Family::pair, a, c), placed.pair[1]);
      expect(layout.slice(Family::pair, a, b), placed.pair[2]);
    }
  }

  bool is_sound = true;

 private:
  void put(Slice slice, Index place) {
    const Storage& kept = plan_.storage[slice.family];
    const Index slot = (place - kept.slots_offset) / kept.distribution.slot_bytes();
    is_sound = is_sound && place >= kept.slots_offset && slot < kept.slots;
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
  const TaskOrder order(plan.layout);
  const TaskSet tasks = TaskSet::all(order);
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

/// The blocks that each rank owns of a family, as their begins and ends. Those in the host tier lie
/// past the pool.
std::vector<std::map<Index, Index>> blocks_by_rank(const Plan& plan, Family family) {
  const Layout& layout = plan.layout;
  std::vector<std::map<Index, Index>> blocks(plan.machine.ranks);
  for (Index b = 0; b < layout.tile_count(); ++b) {
    for (Index c = 0; c < (is_of_tile_pair(family) ? layout.tile_count() : 1); ++c) {
      if (layout.slice_bytes(family, b, c) == 0) continue;
      const Distribution::Cut cut = plan.cut(layout.slice(family, b, c));
      bool is_sound = cut.blocks * cut.block_bytes >= layout.slice_bytes(family, b, c);
      for (Index block = 0; block < cut.blocks; ++block) {
        const Home home = plan.home(layout.slice(family, b, c), block);
        const Index begin = home.offset + (home.on_host ? plan.pool_bytes : 0);
        const Index limit = home.on_host ? plan.host_bytes : plan.storage[family].slots_offset;
        is_sound = is_sound && home.offset + cut.block_bytes <= limit &&
                   blocks.at(home.rank).emplace(begin, begin + cut.block_bytes).second;
      }
      BOOST_TEST_REQUIRE(is_sound);
    }
  }
  return blocks;
}

/// No two blocks share a place, and every rank owns about the same.
void check_owners(const Plan& plan) {
  for (const Family family : families) {
    if (is_made(plan.layout.method(), family)) continue;
    const auto blocks = blocks_by_rank(plan, family);
    bool is_sound = true;
    for (const std::map<Index, Index>& own : blocks) {
      Index end = 0;
      for (const auto& block : own)
        is_sound = is_sound && block.first >= std::exchange(end, block.second);
      is_sound = is_sound && std::abs(std::ssize(own) - std::ssize(blocks.front())) <= 1;
    }
    BOOST_TEST_REQUIRE(is_sound);
  }
}

/// Benzene in cc-pVTZ with a frozen core, by the irreps of D2h.
std::vector<std::shared_ptr<const Method>> benzene() {
  Labels labels{Group({2, 2, 2}), {}, {}};
  constexpr std::array occupied{4, 2, 1, 1, 0, 1, 3, 3};
  constexpr std::array virtuals{42, 35, 25, 15, 16, 26, 39, 45};
  for (Label label = 0; label < 8; ++label) {
    labels.occupied[0].insert(labels.occupied[0].end(), occupied[label], label);
    labels.virtuals[0].insert(labels.virtuals[0].end(), virtuals[label], label);
  }
  return {std::make_shared<Method>(Recipe{}, labels)};
}

}  // namespace

BOOST_AUTO_TEST_CASE(random_plans_keep_their_budget_and_feed_every_task) {
  std::mt19937_64 generator(7);
  const auto below = [&](Index n) { return static_cast<Index>(generator() % n); };
  for (int trial = 0; trial < 200; ++trial) {
    const bool is_gpu = below(2) == 0;
    const auto threads = static_cast<int>(below(8) + 1);
    Machine machine{.ranks = static_cast<int>(below(3) == 0 ? below(3000) + 1 : below(6) + 1),
                    .threads = threads,
                    .profile = is_gpu ? gpu_profile() : cpu_profile(threads, false),
                    .cache = below(4) > 0,
                    .overlap = below(4) > 0};
    machine.host_memory = is_gpu ? below(2) * below(20 * MiB) : 0;
    const Layout layout(random_method(generator), below(9) + 3, below(6) + 1,
                        machine.profile.exact);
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
  const Plan plan = make_plans(closed_shell(146, 591), gpus(4096), {}).exact;
  BOOST_TEST(!plan.storage[Family::left].distribution.has_whole_slices());
  check_owners(plan);
  check_schedules(plan);
}

BOOST_AUTO_TEST_CASE(what_a_rank_owns_falls_as_one_over_the_ranks) {
  const Layout layout(closed_shell(64, 640).front(), 8, 32, gpu_profile().exact);
  const Index whole = fit(layout, gpus(1, 1024 * GiB)).value().owned_bytes();
  for (const int ranks : {3, 50, 1000, 4096}) {
    const Index owned = fit(layout, gpus(ranks)).value().owned_bytes();
    BOOST_TEST(owned * ranks <= whole + whole / 8);  // The plan deals at least 8 blocks to each.
  }
}

BOOST_AUTO_TEST_CASE(a_group_divides_the_slices_by_its_order_and_the_work_by_the_square) {
  const auto layout_in = [](std::vector<int> orders) {
    return Layout(closed_shell(64, 640, {}, Group(std::move(orders))).front(), 8, 64,
                  gpu_profile().exact);
  };
  const Layout whole = layout_in({});
  for (const Layout& layout : {layout_in({2}), layout_in({4}), layout_in({2, 2, 2})}) {
    const int h = layout.method().group.size();
    BOOST_TEST(layout.method().flop() * h * h == whole.method().flop());
    BOOST_TEST(fit(layout, gpus(1, 1024 * GiB)).value().owned_bytes() * h ==
               fit(whole, gpus(1, 1024 * GiB)).value().owned_bytes());
  }
}

BOOST_AUTO_TEST_CASE(the_model_knows_that_few_orbitals_and_labels_slow_the_gemms,
                     *boost::unit_test::tolerance(0.1)) {
  const auto teraflops = [](Methods methods) {
    const Plan plan = make_plans(methods, gpus(1, 120 * GiB), {}).exact;
    return plan.layout.method().flop() / simulate(plan, {45e12, 25e9, 5e-6}).seconds / 1e12;
  };
  // As measured in docs/performance.md.
  BOOST_TEST(teraflops(closed_shell(40, 400)) == 45.0);
  BOOST_TEST(teraflops(closed_shell(20, 200)) == 38.8);
  BOOST_TEST(teraflops(closed_shell(15, 93)) == 26.8);
  BOOST_TEST(teraflops(closed_shell(40, 400, {}, Group({2, 2}))) == 25.4);
  BOOST_TEST(teraflops(closed_shell(40, 400, {}, Group({2, 2, 2}))) == 13.0);
  BOOST_TEST(teraflops(closed_shell(32, 256, {.is_complex = true}, Group({2, 2, 2}))) == 21.2);
}

BOOST_AUTO_TEST_CASE(a_mesh_of_27_k_points_fits_one_gpu) {
  const auto mesh = closed_shell(108, 864, {.is_complex = true}, Group({3, 3, 3}));
  BOOST_TEST(make_plans(mesh, gpus(1, 120 * GiB), {}).exact.holds_everything());
}

BOOST_AUTO_TEST_CASE(uneven_irreps_are_balanced_over_64_ranks) {
  for (const Profile& profile : {gpu_profile(), cpu_profile(1, true), cpu_profile(16, true)}) {
    const Plan plan =
        make_plans(benzene(), {.ranks = 64, .profile = profile, .memory = 80 * GiB}, {}).exact;
    BOOST_TEST(simulate(plan, {45e12, 25e9, 5e-6}).balance >= 0.95, "tile " << plan.layout.tile);
  }
}

BOOST_AUTO_TEST_CASE(the_fewest_ranks_fit_and_one_fewer_do_not) {
  const auto methods = closed_shell(250, 2500);
  const int ranks = fewest_ranks(methods, gpus(1), {});
  BOOST_TEST(find_plans(methods, gpus(ranks), {}).has_value());
  BOOST_CHECK_EXCEPTION(
      make_plans(methods, gpus(ranks - 1), {}), MemoryError, [&](const Error& error) {
        return std::string(error.what()).find(std::to_string(ranks) + " ranks with that much") !=
               std::string::npos;
      });
}

BOOST_AUTO_TEST_CASE(each_piece_of_advice_on_memory_works_when_followed) {
  const auto methods = closed_shell(20, 200);
  // Tile 1 is padded to 8, so here larger tiles need less.
  for (const Constraints& given :
       {Constraints{1}, Constraints{200}, Constraints{8, 20},
        Constraints{.tile = 100, .occupied_tile = 20, .tile_is_saved = true}}) {
    std::string advice;
    try {
      make_plans(methods, gpus(1, MiB), given);
    } catch (const MemoryError& error) {
      advice = error.what();
    }
    const auto works_after = [&](const std::string& words, const Constraints& followed) {
      BOOST_TEST_REQUIRE(advice.find(words) != std::string::npos, advice);
      const std::size_t begin = advice.find("each needs ", advice.find(words)) + 11;
      const Index memory =
          parse_size(advice.substr(begin, advice.find_first_of(" ;", begin) - begin));
      BOOST_TEST(find_plans(methods, gpus(1, memory), followed).has_value(), advice);
    };
    works_after("with 1 rank", given);
    works_after(given.tile_is_saved ? "a new start" : "without --tile", {});
    if (!given.tile_is_saved) continue;
    works_after("without --occupied-tile", {given.tile});
    BOOST_TEST(advice.find("without --tile") == std::string::npos);
  }
}

BOOST_AUTO_TEST_CASE(mixed_precision_is_planned_where_it_pays_or_a_tile_is_given) {
  BOOST_TEST(make_plans(closed_shell(40, 400), gpus(1), {.mixed = true}).low.has_value());
  // With two occupied orbitals, the loop does little more with an integral than to read it.
  const auto thin = closed_shell(2, 600);
  const Plans chosen = make_plans(thin, gpus(1), {.mixed = true});
  BOOST_TEST(!chosen.low.has_value());
  const Constraints given{.tile = chosen.exact.layout.tile, .mixed = true};
  BOOST_TEST(make_plans(thin, gpus(1), given).low.has_value());
  Machine slow_in_fp64 = gpus(1);
  slow_in_fp64.profile.is_slow_in_fp64 = true;
  BOOST_TEST(make_plans(thin, slow_in_fp64, {.mixed = true}).low.has_value());
}

BOOST_AUTO_TEST_CASE(a_fragment_gets_mixed_precision_in_lanes_that_take_only_spare_memory) {
  const auto methods = closed_shell(21, 135, {.naux = 1172});
  const Plan plan = make_plans(methods, gpus(1), {.mixed = true}).low.value();
  BOOST_TEST(plan.lanes == gpu_lanes);
  BOOST_TEST(plan.kept.offset - plan.products.offset == plan.lanes * plan.products.bytes);
  const Plan tight = fit(plan.layout, gpus(1, plan.pool_bytes - plan.products.bytes / 2)).value();
  BOOST_TEST(tight.lanes == gpu_lanes - 1);
  BOOST_TEST(tight.reach == plan.reach);
  BOOST_TEST(plan.workspace.bytes > gpu_lanes * cublas_bytes);
}

BOOST_AUTO_TEST_CASE(tasks_with_as_few_products_but_deep_gemms_take_no_lanes) {
  const auto lanes_at = [](Index nv) {
    const auto methods = closed_shell(10, nv, {.naux = 1200});
    return make_plans(methods, gpus(1), {.tile = 16, .mixed = true}).low.value().lanes;
  };
  BOOST_TEST(lanes_at(200) == gpu_lanes);
  BOOST_TEST(lanes_at(500) == 1);
}

BOOST_AUTO_TEST_CASE(a_gpu_holds_both_precisions_where_they_fit_with_each_element_in_one_place) {
  const auto methods = closed_shell(40, 400);
  BOOST_TEST(!make_plans(methods, gpus(1, 32 * GiB), {.mixed = true}).share_load);
  for (const int ranks : {1, 7, 500}) {
    const Plans plans = make_plans(methods, gpus(ranks), {.tile = 8, .mixed = true});
    BOOST_TEST_REQUIRE(plans.share_load);
    BOOST_TEST(plans.pool_bytes() <= 80 * GiB);
    for (const Family family : {Family::left, Family::right, Family::pair}) {
      const Slice slice = plans.exact.layout.slice(family, 49, 3);
      const Index last = plans.exact.cut(slice).blocks - 1;
      const Home exact = plans.exact.home(slice, last);
      const Home low = plans.first().home(slice, last);
      BOOST_TEST(exact.rank == low.rank);
      BOOST_TEST(exact.offset - plans.exact.storage[family].pool_offset ==
                 4 * (low.offset - plans.first().storage[family].pool_offset));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_vertex_in_memory_comes_before_stored_integrals_on_a_disk) {
  auto methods = closed_shell(10, 400);
  const Machine machine{.profile = cpu_profile(1, true), .memory = GiB, .disk = 100 * GiB};
  BOOST_TEST(make_plans(methods, machine, {}).exact.scratch_bytes() > 0);
  methods.push_back(closed_shell(10, 400, {.naux = 100}).front());
  BOOST_TEST(make_plans(methods, machine, {}).exact.scratch_bytes() == 0);
}

BOOST_AUTO_TEST_CASE(the_largest_sizes_are_refused_without_overflow) {
  const auto methods = closed_shell(10'000, 20'000,
                                    {.is_complex = true,
                                     .naux = 10'000'000,
                                     .complex_vertex = true,
                                     .corrections = {.ct = true}});
  for (const Index tile : {1, 20'000})
    BOOST_CHECK_THROW(make_plans(methods, gpus(3), {tile, tile}), MemoryError);
}

BOOST_AUTO_TEST_CASE(the_energies_of_a_billion_tasks_count_against_the_memory) {
  const Layout layout(closed_shell(1, 2000).front(), 1, 1, {});
  BOOST_TEST(least_memory(layout, {.ranks = 4096}) > 1.3e9 * sizeof(FinishedTask));
}

BOOST_AUTO_TEST_CASE(the_model_scales_a_solid_to_a_thousand_gpus_and_sees_slow_links) {
  const Plan plan = make_plans(closed_shell(146, 591), gpus(1024), {}).exact;
  const double ideal = plan.layout.method().flop() / (1024 * 45e12);
  BOOST_TEST(ideal / simulate(plan, {45e12, 25e9, 5e-6}).seconds >= 0.9);
  BOOST_TEST(ideal / simulate(plan, {45e12, 1e9, 5e-6}).seconds < 0.5);
}
