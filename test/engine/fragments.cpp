// A fragment's shares against the plain loops, and against the energies that they divide.
#include <numeric>

#include "base/hash.hpp"
#include "engine/fixture.hpp"
#include "solver/expanded_vertex.hpp"
#include "support/files.hpp"
#include "support/reference.hpp"
#include "tercet/error.hpp"

using namespace tercet;
using namespace tercet::test;

namespace {

Options for_fragments(Options options) {
  options.ct = false;
  options.method = Correction::fragment;
  return options;
}

void check_refusal(Source& source, const Options& options, std::string_view cause) {
  BOOST_CHECK_EXCEPTION(run_on_all(source, options), InputError, [&](const InputError& error) {
    return std::string_view(error.what()).find(cause) != std::string_view::npos;
  });
}

}  // namespace

TERCET_BACKEND_CASE(a_fragments_share_is_that_of_the_loops_in_any_tiles_on_any_ranks) {
  options = for_fragments(options);
  const std::vector<SyntheticInput> inputs{
      {.no = 4, .nv = 11, .locals = 1},
      {.no = 6, .nv = 5, .naux = 7, .locals = 5},
      {.no = 5, .nv = 9, .group = {3}, .locals = 2},
      {.no = 1, .nv = 3, .locals = 1},
      {.no = 2, .nv = 6, .unpaired = 1, .locals = 1},
      {.no = 2, .nv = 6, .naux = 6, .unpaired = 2, .group = {2}, .locals = 3},
      {.no = 0, .nv = 9, .unpaired = 4, .locals = 2},
      {.no = 5, .nv = 10, .spin_orbitals = true, .locals = 1}};
  for (Index n = 0; n < std::ssize(inputs); ++n) {
    BOOST_TEST_INFO_SCOPE("input " << n);
    Arrays arrays(*open_synthetic(inputs[n]));
    Arrays stored(*with_vertex_expanded(open_synthetic(inputs[n])));
    for (const Tensor block : blocks_of(Tensor::fock_ph, arrays.sizes().reference)) {
      const auto fock = [](const Axes& x) { return 0.1 * unit_interval(mix(x[0] * 8 + x[1])); };
      for (Arrays* each : {&arrays, &stored}) {
        if (inputs[n].group.empty() && n > 0) each->assign(block, fock);
      }
    }
    options.bracket_t = arrays.sizes().reference == Reference::restricted;
    Energy expected;
    if (options.bracket_t) {
      expected = reference_energy(stored, Correction::fragment);
    } else {
      const std::array cases = reference_spin_cases(stored, Correction::fragment);
      expected.t = std::reduce(cases.begin(), cases.end());
    }
    for (const auto& [tile, occupied_tile] : {std::pair{12, 6}, {3, 2}, {5, 1}}) {
      options.tile = tile;
      options.occupied_tile = occupied_tile;
      options.memory.reset();
      if (tile == 3) options.memory = tightest_memory(arrays, options);
      check_energies(run_on_all(arrays, options), expected);
    }
  }
}

TERCET_BACKEND_CASE(the_shares_of_a_complete_set_add_up_to_mp2_ccsd_and_t_on_any_ranks) {
  options = for_fragments(options);
  options.solve_ccsd = true;
  options.conv_tol = 1e-9;
  for (SyntheticInput input : {SyntheticInput{.no = 3, .nv = 6, .naux = 5},
                               {.no = 2, .nv = 5, .naux = 6, .unpaired = 1, .group = {2}}}) {
    input.has_amplitudes = false;
    Arrays arrays(*open_synthetic(input));
    std::array<double, 3> sums{};
    Report report;
    for (const bool is_rest : {false, true}) {
      for (const Tensor block : blocks_of(Tensor::projector, arrays.sizes().reference)) {
        const double even = 1 / real(extents(block, arrays.sizes())[0]);
        arrays.assign(block, [&](const Axes& x) { return is_rest ? (x[0] == x[1]) - even : even; });
      }
      report = run_on_all(arrays, options);
      sums = {sums[0] + report.fragment_mp2.value(), sums[1] + report.fragment_ccsd.value(),
              sums[2] + report.energy.value()};
    }
    Options whole = options;
    whole.method.reset();
    BOOST_TEST(std::abs(sums[0] - report.energy_mp2.value()) < 1e-14);
    // The whole energy has the last residual added in.
    BOOST_TEST(std::abs(sums[1] - report.energy_ccsd.value()) < 1e-9);
    BOOST_TEST(std::abs(sums[2] - run_on_all(arrays, whole).energy.value()) < 1e-13);
  }
}

TERCET_BACKEND_CASE(a_share_in_mixed_precision_is_within_its_estimate) {
  options = for_fragments(options);
  options.tile = 2;
  options.tolerance = 1e-5;
  for (const SyntheticInput& input : {SyntheticInput{.no = 4, .nv = 19, .locals = 1},
                                      {.no = 2, .nv = 10, .unpaired = 1, .locals = 2}}) {
    const auto source = open_synthetic(input);
    options.precision = Precision::fp64;
    const double exact = run_on_all(*source, options).energy.value();
    options.precision = Precision::mixed;
    const Report mixed = run_on_all(*source, options);
    BOOST_TEST(mixed.tasks_fp64 < mixed.tasks);
    BOOST_TEST(std::abs(mixed.energy.value() - exact) <= 2 * mixed.error_estimate.value());
  }
}

BOOST_AUTO_TEST_CASE(a_checkpoint_resumes_only_with_its_projector) {
  const TemporaryFolder folder;
  Options options = for_fragments(on_cpu());
  options.tile = 2;
  const auto source = open_synthetic({.no = 3, .nv = 9, .locals = 1});
  const double whole = run_on_all(*source, options).energy.value();
  options.checkpoint_path = folder / "saved";
  options.max_tasks = 3;
  BOOST_TEST(!run_on_all(*source, options).complete);
  options.max_tasks.reset();
  check_refusal(*open_synthetic({.no = 3, .nv = 9, .locals = 2}), options, "projector differ");
  Options plain = options;
  plain.method.reset();
  check_refusal(*source, plain, "another job: fragment (T)");
  const Report resumed = run_on_all(*source, options);
  BOOST_TEST(resumed.tasks_resumed > 0);
  BOOST_TEST(resumed.energy.value() == whole);
}

BOOST_AUTO_TEST_CASE(a_fragment_needs_a_projector_real_orbitals_and_a_gap) {
  const Options options = for_fragments(on_cpu());
  check_refusal(*open_synthetic({.no = 3, .nv = 5}), options, "projector is missing");
  check_refusal(*open_synthetic({.no = 3, .nv = 5, .is_complex = true, .locals = 1}), options,
                "real orbitals only");
  const Arrays::Value change = -0.5;
  for (const Axes& at : {Axes{0, 1}, Axes{2, 2}}) {
    Arrays arrays(*open_synthetic({.no = 3, .nv = 5, .locals = 1}));
    arrays.at(Tensor::projector, at) += change;
    check_refusal(arrays, options, "no negative eigenvalue");
  }
  Arrays arrays(*open_synthetic({.no = 3, .nv = 5, .locals = 1}));
  arrays.at(Tensor::eps_p, 0, 0) = -2;
  check_refusal(arrays, options, "square root");
}
