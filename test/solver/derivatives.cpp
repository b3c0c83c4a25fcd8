#include <boost/test/unit_test.hpp>

#include "engine/fixture.hpp"
#include "solver/planning.hpp"
#include "solver/problem.hpp"
#include "tensor/matrices.hpp"
#include "tercet/error.hpp"
#include "theory/lambda.hpp"

using namespace tercet;
using test::Problem;
using test::run_on_all;

namespace {

const std::map<std::string, SyntheticInput> plain_inputs{
    {"closed shell", {.no = 3, .nv = 6, .naux = 19}},
    {"closed shell, with labels", {.no = 3, .nv = 6, .naux = 8, .group = {2}}},
    {"unrestricted, with labels", {.no = 2, .nv = 5, .naux = 8, .unpaired = 1, .group = {2}}},
    {"no beta electrons", {.no = 0, .nv = 7, .naux = 6, .unpaired = 3}},
};

/// Enough for three tiles, some of several cubes, and for several bands.
const std::map<std::string, SyntheticInput> tiled_inputs{
    {"closed shell", {.no = 5, .nv = 13, .naux = 7}},
    {"closed shell, with labels", {.no = 5, .nv = 12, .naux = 8, .group = {2}}},
    {"unrestricted", {.no = 2, .nv = 11, .naux = 5, .unpaired = 1}},
    {"spin orbitals", {.no = 5, .nv = 12, .naux = 5, .spin_orbitals = true}},
};

Options converging(Options options) {
  options.solve_ccsd = true;
  options.triples = options.ct = false;
  options.conv_tol = 1e-13;
  options.conv_tol_normt = 1e-10;
  return options;
}

Options differentiating(Options options) {
  options.derivatives = true;
  return converging(options);
}

/// Scales every element of the Fock matrix and the vertex by a factor of its own, which keeps their
/// symmetries. Returns the change of the energy that the derivatives in the rooms foretell.
double disturb(Problem& problem, const std::map<Tensor, std::vector<double>>& first, double step) {
  using enum Tensor;
  const Sizes sizes = problem.sizes();
  double change = 0;
  for (const Tensor x : blocks_of(std::array{vertex, fock_hh, fock_ph, fock_pp}, sizes.reference)) {
    const Tensor slope = with_spins(is_fock(x) ? d_fock : d_vertex, spins_of(x));
    const std::size_t p = is_fock(x) ? 0 : 1;
    const Box all{{}, extents(x, sizes)};
    for (Index n = 0; n < all.size(); ++n) {
      Axes at = nth_element_of(all, false, n);
      for (const std::size_t axis : {p, p + 1})
        at[axis] += range_of(x, axis) == Range::virtuals ? sizes.occupied(set_of(x, axis)) : 0;
      const auto slope_here = [&] {
        return first.at(slope)[offset_of(at, dense_strides(extents(slope, sizes), false))];
      };
      const double one = slope_here();
      std::swap(at[p], at[p + 1]);
      BOOST_TEST_REQUIRE(slope_here() == one);
      const Index key = at[p] * at[p + 1] + 99 * (at[p] + at[p + 1]) + 9999 * (p * at[0]);
      const double shift = step * unit_interval(mix(key + 77 * Index(slope))) * first.at(x)[n];
      problem.held.at(x)[n] = first.at(x)[n] + shift;
      change += (role_of(x) == fock_ph ? 2 : 1) * one * shift;
    }
  }
  return change;
}

/// The orbital energies of the triples go with the Fock matrix's diagonal.
void follow_diagonal(Problem& problem, const std::map<Tensor, std::vector<double>>& first) {
  for (const auto& [role, matrix] :
       {std::pair{Tensor::eps_h, Tensor::fock_hh}, {Tensor::eps_p, Tensor::fock_pp}}) {
    for (const Tensor x : blocks_of(role, problem.sizes().reference)) {
      const Tensor fock = with_spins(matrix, spins_of(x));
      std::vector<double>& eps = problem.held.at(x) = first.at(x);
      for (std::size_t p = 0; p < eps.size(); ++p)
        eps[p] +=
            problem.held.at(fock)[p * (eps.size() + 1)] - first.at(fock)[p * (eps.size() + 1)];
    }
  }
}

void check_finite_differences(Options options, const std::map<std::string, SyntheticInput>& inputs,
                              bool triples) {
  options = converging(options);
  options.triples = triples;
  Options with_derivatives = options;
  with_derivatives.derivatives = true;
  const auto energy_of = [](const Report& x) {
    return x.energy_ccsd.value() + x.energy_t.value_or(0);
  };
  for (const auto& [name, input] : inputs) {
    BOOST_TEST_CONTEXT(name) {
      Problem problem(input, triples ? 0 : 0.05);
      problem.hold_for_derivatives();
      const double energy = energy_of(run_on_all(problem, with_derivatives));
      const auto first = problem.held;
      problem.offers_amplitudes = true;
      constexpr double step = 3e-5;
      double found = 0;
      double foretold = 0;
      double mean = 0;
      for (const double sign : {1, -1}) {
        foretold += sign * disturb(problem, first, sign * step) / (2 * step);
        follow_diagonal(problem, first);
        const double here = energy_of(run_on_all(problem, options));
        found += sign * here / (2 * step);
        mean += here / 2;
      }
      // The energies' 1e-13 over the step, and the square of the step.
      BOOST_TEST(std::abs(found - foretold) < 1e-8);
      BOOST_TEST(std::abs(found) > 1e-3);
      BOOST_TEST(std::abs(mean - energy) < 1e-9);
    }
  }
}

}  // namespace

TERCET_BACKEND_CASE(the_derivatives_agree_with_finite_differences) {
  check_finite_differences(options, plain_inputs, false);
}

TERCET_BACKEND_CASE(those_of_the_triples_do_too) {
  check_finite_differences(options, plain_inputs, true);
  options.tile = options.backend == BackendChoice::cuda ? 9 : 5;
  options.occupied_tile = 2;
  options.cache = false;
  check_finite_differences(options, tiled_inputs, true);
}

// From the CPU's t and Λ, since ranks that share a card iterate slowly over NCCL.
BOOST_AUTO_TEST_CASE(the_derivatives_are_the_cpus_over_nccl_on_a_gpu) {
  auto options = test::on_gpu(TransportChoice::nccl);
  if (!options) return;
  options->tile = 4;
  for (const auto& [name, input] : tiled_inputs) {
    Problem problem(input);
    problem.hold_for_derivatives();
    const auto run_with = [&](Options all) {
      all = differentiating(all);
      all.triples = true;
      BOOST_TEST_REQUIRE(run_on_all(problem, all).complete);
      return problem.held;
    };
    const auto expected = run_with(test::on_cpu());
    problem.offers_amplitudes = true;
    const auto results =
        blocks_of(std::array{Tensor::d_fock, Tensor::d_vertex}, problem.sizes().reference);
    for (const Tensor x : results) std::ranges::fill(problem.held.at(x), 1);
    const auto found = run_with(*options);
    for (const Tensor x : results) {
      // The last steps, of 1e-10.
      const auto is_close = [](double p, double q) { return std::abs(p - q) < 1e-9; };
      BOOST_TEST(std::ranges::equal(found.at(x), expected.at(x), is_close), name);
    }
  }
}

TERCET_BACKEND_CASE(less_memory_gives_the_same_derivatives) {
  Problem problem({.no = 2, .nv = 24, .naux = 8});
  problem.hold_for_derivatives();
  options = differentiating(options);
  if (options.backend == BackendChoice::cuda) options.host_memory = 64 * MiB;
  options.memory = run_on_all(problem, options).lambda_pool_bytes;
  const auto ample = problem.held;
  problem.offers_amplitudes = true;
  try {
    for (*options.memory /= 2;; *options.memory /= 2) {
      const Report report = run_on_all(problem, options);
      BOOST_TEST(report.lambda_pool_bytes <= *options.memory);
      BOOST_TEST(report.lambda_iterations == 1);  // It starts from l1 and l2.
      for (const Tensor x : {Tensor::d_fock, Tensor::d_vertex}) {
        for (std::size_t n = 0; n < ample.at(x).size(); ++n)
          BOOST_TEST_REQUIRE(std::abs(problem.held.at(x)[n] - ample.at(x)[n]) < 1e-9);
      }
    }
  } catch (const MemoryError& error) {
    BOOST_TEST(std::string(error.what()).starts_with("not enough memory for"));
  }
}

TERCET_BACKEND_CASE(the_triples_take_lambda_where_it_lies) {
  for (const SyntheticInput& input :
       {SyntheticInput{.no = 3, .nv = 6, .naux = 12, .is_complex = true, .group = {3}},
        {.no = 2, .nv = 6, .naux = 9, .unpaired = 1}}) {
    Problem problem(input);
    problem.make_rooms({Tensor::l1, Tensor::l2});
    options.ct = false;
    options.method = Correction::lambda;
    Options both = converging(options);
    both.triples = true;
    const Report solved = run_on_all(problem, both);
    problem.offers_amplitudes = true;
    test::check_energies(solved, test::energies_of(run_on_all(problem, options)));
  }
}

BOOST_AUTO_TEST_CASE(lambda_takes_about_ccsds_work_and_no_density_has_three_virtual_indices) {
  using theory::Stored;
  const Sizes sizes{.no = 15, .nv = 243};
  const theory::Indices x(sizes, Labels::none(sizes), 654, false, solver::blocks_per_rank);
  for (const Stored stored : {Stored::none_but_constant, Stored::vvvv, Stored::both}) {
    const theory::Lambda lambda(x, stored, true);
    // Seven rings for five. The ladder would double if its symmetry were missed.
    BOOST_TEST(flop(lambda.residuals) < 1.25 * flop(lambda.ccsd.residuals));
    const auto virtuals = lambda.l.singles.shape().axes.front();
    for (const tensor::Contraction& row : tensor::joined({lambda.residuals, lambda.derivatives}))
      BOOST_TEST(std::ranges::count(row.result.tensor.shape().axes, virtuals) <= 2, row.text());
  }
}

BOOST_AUTO_TEST_CASE(labels_that_suffice_for_the_energy_may_be_too_rough_for_its_derivatives) {
  Problem problem({.no = 2, .nv = 5, .naux = 6, .group = {2}});
  problem.make_rooms({Tensor::d_fock});
  problem.held.at(Tensor::fock_pp)[1] = problem.held.at(Tensor::fock_pp)[5] = 1e-5;
  BOOST_TEST(run_on_all(problem, converging(test::on_cpu())).group == "2");
  BOOST_TEST(run_on_all(problem, differentiating(test::on_cpu())).group == "");
  BOOST_TEST(problem.at(Tensor::d_fock, {2, 3}).real() != 0);
}

BOOST_AUTO_TEST_CASE(lambda_that_has_not_converged_or_is_stopped_gives_no_derivatives) {
  Problem problem(plain_inputs.at("closed shell"));
  run_on_all(problem, converging(test::on_cpu()));
  problem.make_rooms({Tensor::d_fock});
  problem.offers_amplitudes = true;
  Options options = differentiating(test::on_cpu());
  bool has_begun = false;
  Observer observer;
  observer.on_lambda_iteration = [&](const Iteration&) { has_begun = true; };
  observer.should_stop = [&] { return has_begun; };
  const Report stopped = run_on_all(problem, options, observer);
  BOOST_TEST((stopped.interrupted && !stopped.complete && stopped.lambda_iterations == 1));

  options.max_cycle = 3;
  const Report cut = run_on_all(problem, options);
  BOOST_TEST((cut.ccsd_converged && !cut.lambda_converged && !cut.complete && !cut.interrupted));
  BOOST_TEST(cut.warnings.at(0).starts_with("Lambda has not converged"));
  BOOST_TEST(std::ranges::count(problem.held.at(Tensor::d_fock), 0) == 9 * 9);
}

BOOST_AUTO_TEST_CASE(what_has_no_derivatives_is_refused) {
  const auto refusal = [](Problem& problem) -> std::string {
    try {
      run_on_all(problem, differentiating(test::on_cpu()));
    } catch (const InputError& error) {
      return error.what();
    }
    return {};
  };
  Problem complex({.no = 2, .nv = 3, .naux = 4, .is_complex = true});
  BOOST_TEST(refusal(complex).find("found complex values") != std::string::npos);
  Problem cramped({.no = 2, .nv = 3, .naux = 4});
  cramped.held[Tensor::d_vertex].resize(99);
  BOOST_TEST(refusal(cramped).find("d_vertex has room for 99") != std::string::npos);
}
