#include <boost/test/unit_test.hpp>
#include <numeric>
#include <set>

#include "engine/fixture.hpp"
#include "solver/determinants.hpp"
#include "solver/diis.hpp"
#include "tercet/error.hpp"

using namespace tercet;
using test::Problem;
using test::run_on_all;

namespace {

const std::map<std::string, SyntheticInput> small_inputs{
    {"closed shell", {.no = 2, .nv = 5, .naux = 19}},
    {"one occupied orbital", {.no = 1, .nv = 5, .naux = 5}},
    {"complex, with labels", {.no = 3, .nv = 4, .naux = 12, .is_complex = true, .group = {3}}},
    {"real, with labels that no real orbital has", {.no = 2, .nv = 5, .naux = 6, .group = {4}}},
    {"unrestricted, with labels", {.no = 2, .nv = 5, .naux = 8, .unpaired = 1, .group = {2}}},
    {"no beta electrons", {.no = 0, .nv = 7, .naux = 6, .unpaired = 3}},
    {"spin orbitals", {.no = 4, .nv = 6, .naux = 6, .is_complex = true, .spin_orbitals = true}},
};

const std::vector<SyntheticInput> larger_inputs{
    {.no = 9, .nv = 14, .naux = 30},
    {.no = 4, .nv = 10, .naux = 12, .is_complex = true, .group = {3}},
    {.no = 3, .nv = 9, .naux = 20, .unpaired = 2, .group = {2}},
    {.no = 5, .nv = 9, .naux = 10, .spin_orbitals = true},
};

Options solving(Options options, bool triples = false) {
  options.solve_ccsd = true;
  options.triples = triples;
  options.ct = false;
  options.conv_tol = 1e-13;
  options.conv_tol_normt = 1e-11;
  return options;
}

void check_definition(const Options& options) {
  for (const auto& [name, input] : small_inputs) {
    BOOST_TEST_CONTEXT(name) {
      Problem problem(input, 0.05);
      const Report report = run_on_all(problem, solving(options));
      BOOST_TEST_REQUIRE(report.ccsd_converged);
      BOOST_TEST(report.warnings.empty());
      BOOST_TEST(!report.energy_t);
      // A step of 1e-11 times gaps of a few Hartree.
      const auto [energy, residual] = test::project(problem);
      BOOST_TEST(residual < 1e-10);
      BOOST_TEST(std::abs(report.energy_ccsd.value() - energy) < 1e-10);
      BOOST_TEST(energy < -1e-3);
    }
  }
}

void check_triples_after_ccsd(const Options& options) {
  for (const SyntheticInput& input : larger_inputs) {
    Problem problem(input);
    Options plain = options;
    Options both = solving(options, true);
    both.ct = plain.ct = problem.sizes().reference == Reference::restricted;
    const Report solved = run_on_all(problem, both);
    problem.offers_amplitudes = true;
    plain.symmetry = false;
    const Report given = run_on_all(problem, plain);
    test::check_energies(solved, test::energies_of(given));
    BOOST_TEST(solved.energy_ct.has_value() == plain.ct);
    BOOST_TEST(std::abs(solved.energy_ccsd.value() - given.energy_ccsd.value()) < 1e-10);
    BOOST_TEST(std::abs(solved.energy_mp2.value() - given.energy_mp2.value()) < 1e-12);
    BOOST_TEST(std::abs(solved.t1_diagnostic.value() - given.t1_diagnostic.value()) < 1e-12);
    BOOST_TEST(run_on_all(problem, both).ccsd_iterations <= 2);  // Now they are its guess.
  }
}

}  // namespace

TERCET_BACKEND_CASE(the_amplitudes_satisfy_the_definition_of_ccsd) { check_definition(options); }

TERCET_BACKEND_CASE(mixed_precision_converges_to_the_same_amplitudes) {
  options.precision = Precision::mixed;
  check_definition(options);
}

TERCET_BACKEND_CASE(the_triples_take_the_amplitudes_where_they_lie) {
  check_triples_after_ccsd(options);
}

// Ranks that share a card take 0.3 s for any iteration over NCCL, so this starts at the solution.
// test_ccsd.py goes the whole way.
BOOST_AUTO_TEST_CASE(the_cpus_solution_is_one_over_nccl_on_a_gpu) {
  const auto options = test::on_gpu(TransportChoice::nccl);
  if (!options) return;
  std::vector<SyntheticInput> inputs = larger_inputs;
  for (const auto& [name, input] : small_inputs) inputs.push_back(input);
  for (const SyntheticInput& input : inputs) {
    Problem problem(input);
    const auto run_with = [&](Options both) {
      both = solving(both, true);
      both.ct = problem.sizes().reference == Reference::restricted;
      return run_on_all(problem, both);
    };
    const Report expected = run_with(test::on_cpu());
    problem.offers_amplitudes = true;
    const Report found = run_with(*options);
    BOOST_TEST_REQUIRE((found.complete && found.ccsd_iterations <= 2));
    // The last steps, of 1e-11.
    BOOST_TEST(std::abs(found.energy_ccsd.value() - expected.energy_ccsd.value()) < 1e-11);
    BOOST_TEST(std::abs(found.energy_t.value() - expected.energy_t.value()) < 1e-11);
    BOOST_TEST(std::abs(found.energy_ct.value_or(0) - expected.energy_ct.value_or(0)) < 1e-11);
  }
}

TERCET_BACKEND_CASE(less_memory_stores_less_and_gives_the_same_energy) {
  Problem problem({.no = 2, .nv = 32, .naux = 8});
  options = solving(options);
  options.conv_tol = options.conv_tol_normt = 1e-7;
  const bool is_gpu = options.backend == BackendChoice::cuda;
  if (is_gpu) options.host_memory = 64 * MiB;
  const Report ample = run_on_all(problem, options);
  std::set<double> works{ample.ccsd_flop};
  Report last = ample;
  try {
    for (options.memory = 3 * MiB;; *options.memory = *options.memory * 2 / 3) {
      last = run_on_all(problem, options);
      BOOST_TEST(last.ccsd_pool_bytes <= *options.memory);
      BOOST_TEST(std::abs(last.energy_ccsd.value() - ample.energy_ccsd.value()) < 1e-12);
      works.insert(last.ccsd_flop);
    }
  } catch (const MemoryError& error) {
    BOOST_TEST(std::string(error.what()).starts_with("not enough memory for CCSD"));
  }
  BOOST_TEST((works.size() > 1) == (test::rank_count() == 1));
  BOOST_TEST((last.ccsd_host_bytes > 0) == is_gpu);
}

TERCET_BACKEND_CASE(mixed_precision_keeps_the_total_within_its_estimate) {
  Problem problem({.no = 6, .nv = 20, .naux = 40});
  const Report exact = run_on_all(problem, solving(options, true));
  options.ct = false;
  options.solve_ccsd = true;
  options.precision = Precision::mixed;
  std::vector<Precision> precisions;
  Observer observer;
  observer.on_iteration = [&](const Iteration& each) { precisions.push_back(each.precision); };
  const Report mixed = run_on_all(problem, options, observer);
  const auto total = [](const Report& x) { return x.energy_ccsd.value() + x.energy.value(); };
  BOOST_TEST(std::abs(total(mixed) - total(exact)) <= mixed.error_estimate.value());
  BOOST_TEST(mixed.error_estimate.value() <= options.tolerance);
  if (precisions.empty()) return;  // Only rank 0 is told.
  BOOST_TEST((precisions.front() == Precision::mixed && precisions.back() == Precision::fp64));
}

BOOST_AUTO_TEST_CASE(an_unconverged_run_has_no_energy_and_keeps_its_amplitudes) {
  Problem problem(small_inputs.at("closed shell"));
  Options options = solving(test::on_cpu(), true);
  const Report whole = run_on_all(problem, options);
  options.max_cycle = 4;
  const Report cut = run_on_all(problem, options);
  BOOST_TEST((!cut.complete && !cut.ccsd_converged && !cut.energy && !cut.energy_ccsd));
  BOOST_TEST(cut.warnings.at(0).find("max_cycle") != std::string::npos);
  problem.offers_amplitudes = true;
  options.max_cycle.reset();
  const Report rest = run_on_all(problem, options);
  BOOST_TEST(rest.ccsd_iterations < whole.ccsd_iterations);
  BOOST_TEST(std::abs(rest.energy.value() - whole.energy.value()) < 1e-11);
}

BOOST_AUTO_TEST_CASE(a_wild_guess_is_given_up) {
  Problem problem(small_inputs.at("closed shell"));
  const Options options = solving(test::on_cpu());
  const double expected = run_on_all(problem, options).energy_ccsd.value();
  problem.offers_amplitudes = true;
  for (const double wild : {1e3, 1e200}) {
    std::ranges::fill(problem.held.at(Tensor::t2), wild);
    BOOST_TEST(std::abs(run_on_all(problem, options).energy_ccsd.value() - expected) < 1e-11);
  }
}

BOOST_AUTO_TEST_CASE(a_fock_matrix_that_ccsd_cannot_take_is_refused_or_loses_its_labels) {
  const auto refusal = [](Problem& problem, const Options& options) -> std::string {
    try {
      return run_on_all(problem, options).warnings.at(0);
    } catch (const InputError& error) {
      return error.what();
    }
  };
  const Options options = solving(test::on_cpu());
  Problem problem({.no = 2, .nv = 5, .naux = 6, .group = {2}}, 0.05);
  BOOST_TEST(refusal(problem, solving(options, true)).find("rotate them first") !=
             std::string::npos);
  problem.held.at(Tensor::fock_pp)[1] = 0.01;
  BOOST_TEST(refusal(problem, options).find("Hermitian") != std::string::npos);
  problem.held.at(Tensor::fock_pp)[5] = 0.01;
  BOOST_TEST(refusal(problem, options).find("labels are not used") != std::string::npos);
  BOOST_TEST(test::project(problem).residual < 1e-10);
}

BOOST_AUTO_TEST_CASE(diis_finds_the_zero_of_a_line_and_survives_repeated_errors) {
  solver::Diis diis;
  std::vector<double> errors;  // Of one element each, the newest first.
  const auto least_after = [&](double error) {
    diis.claim();
    errors.insert(errors.begin(), error);
    errors.resize(diis.slots().size());
    std::vector<double> overlaps;
    for (const double other : errors) overlaps.push_back(error * other);
    const std::vector<double> weights = diis.weights(overlaps);
    BOOST_TEST(std::abs(std::reduce(weights.begin(), weights.end()) - 1) < 1e-14);
    return std::inner_product(weights.begin(), weights.end(), errors.begin(), 0.0);
  };
  BOOST_TEST(least_after(2) == 2);
  BOOST_TEST(least_after(2) == 2);
  for (int n = 0; n < 12; ++n) BOOST_TEST(std::abs(least_after(1.0 / (n + 1))) < 1e-13);
}
