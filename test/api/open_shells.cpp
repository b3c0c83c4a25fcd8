// Spin blocks, spin orbitals and labels through the C++ and the C interface.

#include <boost/test/unit_test.hpp>

#include "api/c_job.hpp"
#include "api/offers.hpp"
#include "engine/methods.hpp"
#include "engine/request.hpp"
#include "support/arrays.hpp"

namespace tercet::test {
namespace {

const SyntheticInput radical{.no = 2, .nv = 5, .unpaired = 1};
const SyntheticInput labelled{.no = 3, .nv = 5, .group = {2, 2}};

void check_blocks_refused(const Input& input, std::string_view cause, const Options& options = {}) {
  const std::string message = refusal([&] {
    const auto source = open_input(input, needs_of(options));
    validate(options, source->sizes());
    possible_methods(*source, options);
  });
  BOOST_TEST(mentions(message, cause), "'" << message << "' should mention '" << cause << "'");
}

Input changed(Input input, const std::string& name, const InputTensor& tensor) {
  input[name] = tensor;
  return input;
}

void check_same_tensors(const Input& input, Source& expected) {
  Options options;
  options.ct = expected.sizes().reference == Reference::restricted;
  options.method = Correction::lambda;
  const Arrays found(*open_input(input, needs_of(options)));
  const Arrays right(expected);
  BOOST_TEST((found.sizes().reference == right.sizes().reference));
  BOOST_TEST(found.sizes().half_grid == right.sizes().half_grid);
  BOOST_TEST((tensors_of(found) == tensors_of(right)));
  for (const Tensor tensor : tensors_of(right)) {
    BOOST_TEST(found.largest_difference(right, tensor) == 0, tensor_name(tensor) << " differs");
  }
}

BOOST_AUTO_TEST_SUITE(open_shells_and_labels)

BOOST_AUTO_TEST_CASE(arrays_and_callbacks_hand_over_every_kind_of_input) {
  for (const SyntheticInput& synthetic : every_kind_of_input()) {
    const HeldInput held(synthetic);
    for (const Input& input : {held.arrays(), held.callbacks(false), held.callbacks(true)}) {
      check_same_tensors(input, held.source());
    }
  }
}

BOOST_AUTO_TEST_CASE(every_kind_of_input_gives_the_engines_energy) {
  for (const SyntheticInput& synthetic : every_kind_of_input()) {
    const HeldInput held(synthetic);
    const Report expected = held.expected();
    BOOST_TEST(std::abs(expected.energy_t.value()) > 1e-6);
    const Report report = triples(held.callbacks(true), small_options());
    BOOST_TEST(same_energy(report.energy_t, expected.energy_t));
    BOOST_TEST((report.reference == expected.reference));

    const Job job = make_job(held);
    BOOST_TEST_REQUIRE(tercet_run(job.get()) == TERCET_OK, tercet_message(job.get()));
    BOOST_TEST(same_energy(tercet_number(job.get(), "energy_t"), expected.energy_t));
    BOOST_TEST(std::isnan(tercet_number(job.get(), "energy_aab")) == !synthetic.unpaired);
    BOOST_TEST(tercet_text(job.get(), "group") == expected.group);
  }
}

BOOST_AUTO_TEST_CASE(a_run_needs_no_blocks_of_a_spin_without_electrons) {
  const HeldInput held({.no = 0, .nv = 7, .unpaired = 3});
  Input input = held.arrays();
  std::erase_if(input.named, [](const auto& entry) {
    return spins_of(tensor_called(entry.first)) != Spins::a && !entry.first.ends_with("_aa");
  });
  BOOST_TEST(same_energy(triples(input, small_options()).energy_t, held.expected().energy_aaa));
}

BOOST_AUTO_TEST_CASE(blocks_without_elements_may_be_given_or_left_out) {
  for (const SyntheticInput& synthetic : {SyntheticInput{.no = 0, .nv = 6, .unpaired = 3},
                                          {.no = 2, .nv = 3, .unpaired = 3},
                                          {.no = 0, .nv = 6, .unpaired = 3, .group = {2}}}) {
    const HeldInput held(synthetic);
    Input input = held.arrays();
    check_same_tensors(input, held.source());
    BOOST_TEST(std::erase_if(input.named, [&](const auto& entry) {
                 return is_empty(tensor_called(entry.first), held.source().sizes());
               }) > 0);
    check_same_tensors(input, held.source());
  }
}

BOOST_AUTO_TEST_CASE(one_spin_may_have_a_fock_block_alone) {
  const HeldInput held(radical);
  Input input = held.arrays();
  input["fock_ph_b"] = input["t1_b"];
  const Report alone = triples(input, small_options());
  BOOST_TEST(!same_energy(alone.energy_t, held.expected().energy_t));

  const HeldInput::Held& like = held.tensors().at("t1_a");
  const std::vector<double> zeros(like.values.size());
  input["fock_ph_a"] = Array{zeros.data(), like.shape};
  BOOST_TEST(same_energy(alone.energy_t, triples(input, small_options()).energy_t));
}

BOOST_AUTO_TEST_CASE(labels_may_be_integers) {
  const HeldInput held(labelled);
  const std::array group{2, 2};
  const std::array labels{0, 1, 2, 3, 0};
  Input input = held.arrays();
  input["group"] = Array{group.data(), {2}};
  input["labels_p"] = Array{labels.data(), {5}};
  check_same_tensors(input, held.source());
}

BOOST_AUTO_TEST_CASE(mistakes_with_spins_are_named) {
  const HeldInput held(radical);
  Input input = held.arrays();
  check_blocks_refused(changed(input, "t2_ab", {}), "t2_ab is missing");
  check_blocks_refused(changed(input, "v_ppph_ba", {}), "v_ppph_ba is missing");
  check_blocks_refused(changed(input, "eps_h_b", {}), "as eps_h_b is missing");
  check_blocks_refused(changed(input, "t2_ba", input["t2_ab"]),
                       "there are t2, t2_aa, t2_ab, t2_bb");
  check_blocks_refused(changed(input, "t1", input["t1_a"]), "t1 has no spin");
  check_blocks_refused(
      changed(input, "t1_b", input["t1_a"]),
      "[4,3]; expected [a,i] = [5,2], as eps_h_b has 2 orbitals and eps_p_b has 5");
  Options with_ct;
  with_ct.ct = true;
  check_blocks_refused(input, "(cT) is for closed shells only", with_ct);
  check_blocks_refused(HeldInput({.no = 3, .nv = 4, .spin_orbitals = true}).arrays(),
                       "(cT) is for closed shells only", with_ct);
  const std::vector<double> many(6000);
  const Array eps{many.data(), {6000}};
  check_blocks_refused(changed(changed(input, "eps_h_a", eps), "eps_h_b", eps), "12000 occupied");
  input.spin_orbitals = true;
  check_blocks_refused(input, "spin_orbitals is set");

  const HeldInput real({.no = 2, .nv = 5, .naux = 3, .unpaired = 1});
  const HeldInput complex({.no = 2, .nv = 5, .naux = 3, .is_complex = true, .unpaired = 1});
  check_blocks_refused(changed(real.arrays(), "vertex_b", {}), "vertex_b is missing");
  check_blocks_refused(changed(real.arrays(), "vertex_b", complex.arrays()["vertex_b"]),
                       "both or neither");
}

BOOST_AUTO_TEST_CASE(mistakes_with_labels_are_named) {
  const HeldInput held(labelled);
  Input input = held.arrays();
  check_blocks_refused(changed(input, "group", {}), "group is missing");
  check_blocks_refused(changed(input, "labels_p", {}), "labels_p is missing");
  check_blocks_refused(changed(input, "t1", input.t1), "t1 is given twice");
  const std::array labels{0.0, 0.0, 0.0, 4.0, 0.5};
  check_blocks_refused(changed(input, "labels_h", Array{labels.data(), {3}}), "the labels allow");
  check_blocks_refused(changed(input, "labels_h", Array{&labels[1], {3}}), "found 4 at [2]");
  check_blocks_refused(changed(input, "labels_h", Array{&labels[4], {3}, {0}}), "found 0.5 at [0]");
  input.named.clear();
  check_blocks_refused(input, "only with a group and labels can it be packed");
}

BOOST_AUTO_TEST_CASE(flags_that_would_be_passed_over_are_refused) {
  const HeldInput held(
      {.no = 2, .nv = 5, .naux = 3, .is_complex = true, .unpaired = 1, .group = {2}});
  const auto message = [&](const char* name, int flags) {
    const Job job = make_job(held);
    const HeldInput::Held& tensor = held.tensors().at(name);
    tercet_set_array(job.get(), name, tensor.values.data(), static_cast<int>(tensor.shape.size()),
                     tensor.shape.data(), nullptr, TERCET_COMPLEX | flags);
    BOOST_TEST(tercet_run(job.get()) == TERCET_INPUT_ERROR);
    return std::string(tercet_message(job.get()));
  };
  BOOST_TEST(mentions(message("t2_ab", TERCET_ROW_MAJOR), "packed blocks are column-major"));
  BOOST_TEST(mentions(message("t1_a", TERCET_SPIN_ORBITALS), "does not take the flags 9"));
  BOOST_TEST(mentions(message("vertex_a", TERCET_HALF_GRID), "differ in TERCET_HALF_GRID"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace tercet::test
