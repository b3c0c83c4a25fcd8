// Open shells and labels against the plain loops, and against each other.
#include <numeric>
#include <random>

#include "base/hash.hpp"
#include "device/device.hpp"
#include "engine/fixture.hpp"
#include "solver/expanded_vertex.hpp"
#include "support/reference.hpp"
#include "tercet/error.hpp"

using namespace tercet;
using namespace tercet::test;

namespace {

/// Offers t2 as a tensor that lies on the device.
class AmplitudesOnDevice final : public Arrays {
 public:
  using Arrays::Arrays;

  [[nodiscard]] std::optional<TensorInfo> find(Tensor tensor) const override {
    std::optional<TensorInfo> info = Arrays::find(tensor);
    if (info) info->on_device = role_of(tensor) == Tensor::t2;
    return info;
  }

  void read(Tensor tensor, const Box& box, std::span<double> values) override {
    if (role_of(tensor) == Tensor::t2) ++reads_on_host;
    Arrays::read(tensor, box, values);
  }

  void read_on(Device& device, Tensor tensor, const Box& box, double* values) override {
    const Index before = reads_on_host;
    Source::read_on(device, tensor, box, values);
    reads_on_host = before;
  }

  Index reads_on_host = 0;
};

/// Small inputs and tiles of any kind, from a seed.
class DrawnMethod {
 public:
  explicit DrawnMethod(std::uint64_t seed) : generator_(mix(seed)) {}

  Index below(Index n) { return static_cast<Index>(generator_() % static_cast<std::uint64_t>(n)); }

  SyntheticInput input(Reference reference) {
    SyntheticInput input{.no = below(3) + 3, .nv = below(7) + 5, .is_complex = below(2) == 0};
    input.seed = generator_();
    input.spin_orbitals = reference == Reference::spin_orbital;
    if (reference != Reference::unrestricted) return input;
    input.no -= 2;
    input.nv -= 2;
    input.unpaired = below(3);
    return input;
  }

  std::vector<int> group() {
    const std::vector<std::vector<int>> groups{{2}, {3}, {2, 2}, {2, 3}, {5}, {2, 2, 2}};
    return groups[below(std::ssize(groups))];
  }

  Options tiled(Options options, Reference reference) {
    options.ct = reference == Reference::restricted && below(2) == 0;
    options.tile = below(10) + 1;
    options.occupied_tile = below(5) + 1;
    return options;
  }

  void add_fock(Arrays& arrays) {
    for (const Tensor block : blocks_of(Tensor::fock_ph, arrays.sizes().reference)) {
      arrays.assign(block, [&](const Axes&) { return 0.1 * unit_interval(generator_()) - 0.05; });
    }
  }

  /// Uneven, in any order, and some without occupied or virtual orbitals.
  Labels labels(const Sizes& sizes) {
    Labels labels = Labels::none(sizes);
    labels.group = Group(group());
    for (auto* sets : {&labels.occupied, &labels.virtuals}) {
      for (std::vector<Label>& set : *sets) {
        for (Label& label : set) label = narrow(below(below(labels.group.size()) + 1));
      }
    }
    return labels;
  }

 private:
  std::mt19937_64 generator_;
};

constexpr std::array references{Reference::restricted, Reference::unrestricted,
                                Reference::spin_orbital};

constexpr std::array methods{Correction::t, Correction::lambda, Correction::qcisd};

void zero_forbidden(Arrays& arrays, const Labels& labels) {
  arrays.for_each([&](Tensor tensor, const Axes& x, Complex& value) {
    const std::size_t count = index_count(tensor);
    Label sum = 0;
    for (std::size_t axis = 0; axis < count && count % 2 == 0; ++axis) {
      const Label label = labels.along(tensor, axis)[x[axis]];
      sum = axis < count / 2 ? labels.group.add(sum, label) : labels.group.subtract(sum, label);
    }
    if (sum != 0) value = 0;
  });
}

/// `stored` has the integrals of the input that gave `report`.
void check_against_loops(const Report& report, Source& stored, Correction method = Correction::t) {
  if (report.reference == Reference::restricted)
    return check_energies(report, reference_energy(stored, method));
  const std::array<double, 4> cases = reference_spin_cases(stored, method);
  Energy expected{std::reduce(cases.begin(), cases.end())};
  if (report.energy_bracket_t) {
    Arrays doubles(stored);
    doubles.for_each([](Tensor tensor, const Axes&, Complex& value) {
      if (index_count(tensor) == 2) value = 0;
    });
    for (const double part : reference_spin_cases(doubles)) expected.bracket_t += part;
  }
  check_energies(report, expected);
  if (report.reference != Reference::unrestricted) return;
  const std::array reported{report.energy_aaa, report.energy_aab, report.energy_abb,
                            report.energy_bbb};
  for (std::size_t n = 0; n < cases.size(); ++n) {
    BOOST_TEST(std::abs(reported[n].value() - cases[n]) <= 1e-15);  // Roundings of some mHartree.
  }
}

Tensor with_spins_swapped(Tensor tensor) {
  constexpr std::array swapped{Spins::none, Spins::b,  Spins::a, Spins::bb,
                               Spins::ba,   Spins::ab, Spins::aa};
  return with_spins(tensor, swapped[static_cast<std::size_t>(spins_of(tensor))]);
}

}  // namespace

TERCET_BACKEND_CASE(open_shells_give_the_reference_energy_in_any_tiles_and_memory) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      DrawnMethod draw(seed);
      const Reference reference = references[1 + seed % 2];
      Arrays arrays(*open_synthetic(draw.input(reference)));
      if (seed % 3 == 0) draw.add_fock(arrays);
      arrays.set_row_major(draw.below(2) == 0);
      Options tiled = draw.tiled(options, reference);
      if (seed % 4 < 2) tiled.memory = tightest_memory(arrays, tiled);
      check_against_loops(run_on_all(arrays, tiled), arrays);
    }
  }
}

TERCET_BACKEND_CASE(either_spin_may_lack_occupied_or_virtual_orbitals) {
  options.ct = false;
  for (const SyntheticInput& input : {SyntheticInput{.no = 0, .nv = 9, .unpaired = 4},
                                      SyntheticInput{.no = 2, .nv = 3, .unpaired = 3},
                                      SyntheticInput{.no = 0, .nv = 5, .unpaired = 1},
                                      SyntheticInput{.no = 0, .nv = 9, .naux = 4, .unpaired = 4},
                                      SyntheticInput{.no = 2, .nv = 3, .naux = 4, .unpaired = 3}}) {
    check_against_loops(run_on_all(*open_synthetic(input), options),
                        *with_vertex_expanded(open_synthetic(input)));
  }
}

TERCET_BACKEND_CASE(labels_leave_the_energy_as_it_is_whether_tensors_are_whole_or_packed) {
  for (std::uint64_t seed = 100; seed < 118; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      DrawnMethod draw(seed);
      const Reference reference = references[seed % 3];
      Arrays arrays(*open_synthetic(draw.input(reference)));
      if (seed % 2 == 0) draw.add_fock(arrays);
      const Labels labels = draw.labels(arrays.sizes());
      zero_forbidden(arrays, labels);
      arrays.set_labels(labels);
      arrays.set_row_major(draw.below(2) == 0);
      arrays.set_packed(draw.below(2) == 0);
      Options tiled = draw.tiled(options, reference);
      tiled.symmetry = seed % 5 != 0;
      tiled.cpu_gemm = seed % 4 == 0 ? CpuGemm::blas : CpuGemm::automatic;
      if (draw.below(2) == 0) tiled.memory = tightest_memory(arrays, tiled);
      const Report report = run_on_all(arrays, tiled);
      check_against_loops(report, arrays);
      BOOST_TEST(report.group.empty() == !tiled.symmetry);
    }
  }
}

TERCET_BACKEND_CASE(a_vertex_serves_every_reference_with_and_without_labels) {
  for (std::uint64_t seed = 200; seed < 215; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      DrawnMethod draw(seed);
      SyntheticInput input = draw.input(references[seed % 3]);
      input.naux = 7 + draw.below(6);
      if (seed % 5 > 1) input.group = draw.group();
      const auto source = open_synthetic(input);
      Options tiled = draw.tiled(options, references[seed % 3]);
      if (seed % 2 == 0) tiled.memory = tightest_memory(*source, tiled);
      const Report report = run_on_all(*source, tiled);
      BOOST_TEST(report.naux == input.naux);
      BOOST_TEST(report.group.empty() == input.group.empty());
      check_against_loops(report, *with_vertex_expanded(open_synthetic(input)));
    }
  }
}

TERCET_BACKEND_CASE(slabs_that_are_placed_give_the_tasks_of_packets_to_the_bit) {
  for (std::uint64_t seed = 300; seed < 324; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      DrawnMethod draw(seed);
      SyntheticInput input = draw.input(references[seed % 3]);
      input.naux = seed / 3 % 2 == 0 ? 0 : 7;
      if (seed / 6 % 2 == 0) input.group = draw.group();
      Arrays arrays(*open_synthetic(input));
      arrays.set_row_major(draw.below(2) == 0);
      arrays.set_packed(!input.group.empty() && draw.below(2) == 0);
      Options tiled = draw.tiled(options, references[seed % 3]);
      if (seed % 4 == 0) {
        tiled.precision = Precision::mixed;
        tiled.tile = 1;
      } else if (draw.below(2) == 0) {
        tiled.host_memory = GiB;
        tiled.memory = tightest_memory(arrays, tiled);
      }
      Communicator comm(MPI_COMM_WORLD, 120);
      const auto ledger_of = [&](bool places) {
        Ledger ledger;
        const Experiment experiment{.ledger = &ledger, .shares_load = false, .places = places};
        return std::pair(run(arrays, tiled, comm, {}, experiment).energy_mp2.value(), ledger);
      };
      const auto [placed_mp2, placed] = ledger_of(true);
      const auto [sent_mp2, sent] = ledger_of(false);
      const auto energy = [](const FinishedTask& done) { return done.energy.t; };
      BOOST_TEST(!placed.exact.empty());
      BOOST_TEST(std::ranges::equal(placed.exact, sent.exact, {}, energy, energy));
      BOOST_TEST(std::ranges::equal(placed.low, sent.low, {}, energy, energy));
      BOOST_TEST(placed.fingerprint == sent.fingerprint);
      BOOST_TEST(std::abs(placed_mp2 - sent_mp2) <= 1e-14);
    }
  }
}

TERCET_BACKEND_CASE(amplitudes_that_lie_on_the_device_are_loaded_and_checked_there) {
  options.ct = false;
  for (std::uint64_t seed = 400; seed < 412; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      DrawnMethod draw(seed);
      SyntheticInput input = draw.input(references[seed % 3]);
      input.naux = seed % 2 == 0 ? 0 : 7;
      if (seed % 4 < 2) input.group = draw.group();
      Arrays whole(*open_synthetic(input));
      AmplitudesOnDevice there(*open_synthetic(input));
      there.set_packed(!input.group.empty());
      Communicator comm(MPI_COMM_WORLD, 120);
      Ledger known;
      const Report expected = run(whole, options, comm, {}, {.ledger = &known});
      for (const bool places : {true, false}) {
        Ledger ledger;
        const Report found = run(there, options, comm, {}, {.ledger = &ledger, .places = places});
        BOOST_TEST(std::abs(found.energy_t.value() - expected.energy_t.value()) <= 1e-14);
        BOOST_TEST(std::abs(found.energy_ccsd.value() - expected.energy_ccsd.value()) <= 1e-14);
        BOOST_TEST(ledger.fingerprint == known.fingerprint);
        // Several ranks compare a sample of their inputs on the host.
        BOOST_TEST((there.reads_on_host == 0) == (places && comm.size() == 1));
      }
    }
  }
}

TERCET_BACKEND_CASE(mixed_precision_serves_open_shells_and_labels) {
  options.ct = false;
  options.tile = 2;
  for (const SyntheticInput& input :
       {SyntheticInput{.no = 2, .nv = 10, .unpaired = 1},
        SyntheticInput{.no = 5, .nv = 19, .naux = 5, .is_complex = true, .spin_orbitals = true},
        SyntheticInput{.no = 4, .nv = 19, .group = {3}},
        SyntheticInput{.no = 3, .nv = 11, .naux = 8, .unpaired = 2, .group = {2}}}) {
    const auto source = open_synthetic(input);
    options.precision = Precision::fp64;
    const Report exact = run_on_all(*source, options);
    options.precision = Precision::mixed;
    const Report mixed = run_on_all(*source, options);
    BOOST_TEST((mixed.precision == Precision::mixed));
    // The bound may fail once in a hundred; twice the bound leaves the seeds no say.
    BOOST_TEST(std::abs(*mixed.energy_t - *exact.energy_t) <= 2 * *mixed.error_estimate);
    BOOST_TEST(std::abs(mixed.energy_aab.value_or(0) - exact.energy_aab.value_or(0)) <=
               2 * options.tolerance);
    options.tolerance = 0;  // A second round of the sample loads into a pool that was used.
    check_energies(run_on_all(*source, options), energies_of(exact));
    options.tolerance = Options().tolerance;
  }
}

TERCET_BACKEND_CASE(every_method_and_bracket_t_give_the_reference_energy_with_a_fock_block) {
  for (std::uint64_t seed = 500; seed < 518; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      DrawnMethod draw(seed);
      const Reference reference = references[seed % 3];
      Arrays arrays(*open_synthetic(draw.input(reference)));
      if (draw.below(4) > 0) draw.add_fock(arrays);
      if (seed % 2 == 0) {
        const Labels labels = draw.labels(arrays.sizes());
        zero_forbidden(arrays, labels);
        arrays.set_labels(labels);
        arrays.set_packed(draw.below(2) == 0);
      }
      Options tiled = draw.tiled(options, reference);
      tiled.method = methods[seed / 3 % 3];
      tiled.ct = reference == Reference::restricted && tiled.method == Correction::t;
      tiled.bracket_t = true;
      if (draw.below(2) == 0) tiled.memory = tightest_memory(arrays, tiled);
      const Report report = run_on_all(arrays, tiled);
      BOOST_TEST(report.energy_bracket_t.has_value());
      check_against_loops(report, arrays, tiled.method.value());
    }
  }
}

TERCET_BACKEND_CASE(lambda_takes_a_vertex_and_counts_twice_the_work) {
  for (std::uint64_t seed = 600; seed < 609; ++seed) {
    BOOST_TEST_CONTEXT("seed " << seed) {
      DrawnMethod draw(seed);
      SyntheticInput input = draw.input(references[seed % 3]);
      input.naux = 7 + draw.below(6);
      if (seed % 2 == 0) input.group = draw.group();
      Arrays from_vertex(*open_synthetic(input));
      Arrays stored(*with_vertex_expanded(open_synthetic(input)));
      for (Arrays* arrays : {&from_vertex, &stored}) {
        if (input.group.empty()) DrawnMethod(seed).add_fock(*arrays);
      }
      Options tiled = draw.tiled(options, references[seed % 3]);
      tiled.ct = false;
      const double flop = run_on_all(from_vertex, tiled).flop;
      tiled.method = Correction::lambda;
      tiled.bracket_t = seed % 4 != 0;
      if (draw.below(2) == 0) tiled.memory = tightest_memory(from_vertex, tiled);
      const Report report = run_on_all(from_vertex, tiled);
      BOOST_TEST(report.naux == input.naux);
      BOOST_TEST(report.flop == 2 * flop);
      check_against_loops(report, stored, Correction::lambda);
    }
  }
}

TERCET_BACKEND_CASE(the_bound_of_mixed_precision_covers_every_method_and_bracket_t) {
  options.ct = false;
  options.bracket_t = true;
  options.tile = 2;
  options.tolerance = 1e-5;
  for (const auto& [method, input] :
       {std::pair{Correction::lambda, SyntheticInput{.no = 3, .nv = 19, .naux = 5}},
        {Correction::lambda, {.no = 2, .nv = 10, .is_complex = true, .unpaired = 1}},
        {Correction::qcisd, {.no = 4, .nv = 19, .group = {3}}}}) {
    const auto source = open_synthetic(input);
    options.method = method;
    options.precision = Precision::fp64;
    const Energy exact = energies_of(run_on_all(*source, options));
    options.precision = Precision::mixed;
    const Report mixed = run_on_all(*source, options);
    BOOST_TEST(mixed.tasks_fp64 < mixed.tasks);
    for (const auto member : Energy::members) {
      BOOST_TEST(std::abs(energies_of(mixed).*member - exact.*member) <= 2 * *mixed.error_estimate);
    }
  }
}

BOOST_AUTO_TEST_CASE(l2_is_checked_as_t2_is_but_only_for_lambda) {
  Options options = on_cpu();
  options.ct = false;
  Arrays arrays(*open_synthetic({.no = 3, .nv = 7}));
  const Labels labels = DrawnMethod(1).labels(arrays.sizes());
  zero_forbidden(arrays, labels);
  arrays.set_labels(labels);
  arrays.assign(Tensor::l2, [](const Axes&) { return 0.01; });
  BOOST_TEST(!run_on_all(arrays, options).group.empty());
  options.method = Correction::lambda;
  const Report report = run_on_all(arrays, options);
  BOOST_TEST(report.group.empty());
  BOOST_TEST(report.warnings.at(0).find("l2") != std::string::npos);

  arrays.at(Tensor::l2, 0, 1, 0, 1) = 1;
  BOOST_CHECK_EXCEPTION(run_on_all(arrays, options), InputError, [](const InputError& error) {
    return std::string(error.what()).find("l2[a,b,i,j] = l2[b,a,j,i]") != std::string::npos;
  });
}

BOOST_AUTO_TEST_CASE(the_correlation_energy_of_qcisd_has_no_product_of_singles) {
  Options options = on_cpu();
  options.ct = false;
  for (const Reference reference : references) {
    Arrays arrays(*open_synthetic(DrawnMethod(7).input(reference)));
    options.method = Correction::qcisd;
    const double qcisd = run_on_all(arrays, options).energy_ccsd.value();
    options.method = Correction::t;
    BOOST_TEST(run_on_all(arrays, options).energy_ccsd.value() != qcisd);
    arrays.for_each([](Tensor tensor, const Axes&, Complex& value) {
      if (role_of(tensor) == Tensor::t1) value = 0;
    });
    BOOST_TEST(std::abs(run_on_all(arrays, options).energy_ccsd.value() - qcisd) <= 1e-15);
  }
}

TERCET_BACKEND_CASE(a_closed_shell_has_one_energy_in_all_three_descriptions) {
  options.ct = false;
  for (std::uint64_t seed = 300; seed < 303; ++seed) {
    DrawnMethod draw(seed);
    const Index no = 2 + draw.below(2);
    const Index nv = 3 + draw.below(4);
    Tensors closed(
        {.no = no, .nv = nv, .is_complex = seed % 2 == 0, .has_fock = true, .seed = seed});
    Arrays spins(
        {.no = no, .nv = nv, .reference = Reference::unrestricted, .no_beta = no, .nv_beta = nv});
    Arrays general({.no = 2 * no, .nv = 2 * nv, .reference = Reference::spin_orbital});
    for (const Tensor role : {Tensor::eps_h, Tensor::eps_p, Tensor::t1, Tensor::fock_ph, Tensor::t2,
                              Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph}) {
      const auto exchanged = [&](const Axes& x) { return closed.at(role, x[1], x[0], x[2], x[3]); };
      for (const Tensor block : blocks_of(role, Reference::unrestricted)) {
        const bool is_antisymmetric = role == Tensor::t2 && spins_of(block) != Spins::ab;
        spins.assign(block, [&](const Axes& x) {
          return closed.at(role, x) - (is_antisymmetric ? exchanged(x) : 0);
        });
      }
      general.assign(role, [&](const Axes& x) -> Complex {  // Odd orbitals are β.
        const Axes spatial{x[0] / 2, x[1] / 2, x[2] / 2, x[3] / 2};
        const auto same = [&](int p, int q) { return x[p] % 2 == x[q] % 2; };
        if (index_count(role) < 4)
          return index_count(role) == 1 || same(0, 1) ? closed.at(role, spatial) : 0;
        return (same(0, 2) && same(1, 3) ? closed.at(role, spatial) : 0) -
               (same(1, 2) && same(0, 3) ? exchanged(spatial) : 0);
      });
    }
    const Energy expected = energies_of(run_on_all(closed, options));
    check_energies(run_on_all(spins, draw.tiled(options, Reference::unrestricted)), expected);
    check_energies(run_on_all(general, draw.tiled(options, Reference::spin_orbital)), expected);
  }
}

TERCET_BACKEND_CASE(swapping_the_spins_changes_nothing) {
  for (std::uint64_t seed = 400; seed < 403; ++seed) {
    DrawnMethod draw(seed);
    Arrays arrays(*open_synthetic(draw.input(Reference::unrestricted)));
    draw.add_fock(arrays);
    Sizes sizes = arrays.sizes();
    std::swap(sizes.no, sizes.no_beta);
    std::swap(sizes.nv, sizes.nv_beta);
    Arrays swapped(sizes);
    for (const Tensor tensor : test::tensors_of(arrays)) {
      const Tensor partner = with_spins_swapped(tensor);
      swapped.assign(tensor, [&](const Axes& x) {
        return arrays.find(partner) ? arrays.at(partner, x)
                                    : arrays.at(tensor, x[1], x[0], x[3], x[2]);
      });
    }
    const Report before = run_on_all(arrays, draw.tiled(options, Reference::unrestricted));
    const Report after = run_on_all(swapped, draw.tiled(options, Reference::unrestricted));
    check_energies(after, energies_of(before));
    BOOST_TEST(std::abs(*after.energy_aab - *before.energy_abb) <= 1e-15);
    BOOST_TEST(after.flop == before.flop);
  }
}

TERCET_BACKEND_CASE(wrong_labels_are_dropped_with_a_warning_or_refused_in_a_strict_run) {
  for (const Precision precision : {Precision::fp64, Precision::mixed}) {
    Arrays arrays(*open_synthetic({.no = 3, .nv = 19}));
    const Energy expected = reference_energy(arrays);
    arrays.set_labels(DrawnMethod(1).labels(arrays.sizes()));
    options.precision = precision;
    options.tolerance = 0;
    options.tile = 2;
    options.strict = false;
    const Report report = run_on_all(arrays, options);
    check_energies(report, expected);
    BOOST_TEST(report.group.empty());
    BOOST_TEST(std::ranges::count_if(report.warnings, [](const std::string& warning) {
                 return warning.find("labels") != std::string::npos;
               }) == 1);
    options.strict = true;
    BOOST_CHECK_THROW(run_on_all(arrays, options), InputError);
  }
}
