// Tensors that are computed as they are read: synthetic ones, and the integrals of a vertex.

#include <bit>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <limits>
#include <random>

#include "base/hash.hpp"
#include "input/samples.hpp"
#include "input/synthetic.hpp"
#include "solver/expanded_vertex.hpp"
#include "solver/vertex_integrals.hpp"

namespace tercet::test {
namespace {

using Value = Arrays::Value;

constexpr std::array integrals{Tensor::v_pphh, Tensor::v_hhhp, Tensor::v_ppph};

enum class Grid { real, half, full };

/// A vertex with no symmetry, so that an index in the wrong place shows. Its integrals are stored
/// beside it, by plain loops.
void randomize_vertex(Arrays& arrays, Grid grid, std::span<const Tensor> tensors) {
  const Sizes sizes = arrays.sizes();
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> draw(-1, 1);
  arrays.assign(Tensor::vertex, [&](const Axes&) {
    return Value{draw(random), grid == Grid::real ? 0 : draw(random)};
  });
  arrays.set_half_grid(grid == Grid::half);
  for (const Tensor tensor : tensors) {
    const Index no = sizes.no;
    const Axes first = tensor == Tensor::v_pphh   ? Axes{no, no, 0, 0}
                       : tensor == Tensor::v_hhhp ? Axes{0, 0, 0, no}
                                                  : Axes{no, no, no, 0};
    arrays.assign(tensor, [&](const Axes& at) {
      const Index p = first[0] + at[0];
      const Index q = first[1] + at[1];
      const Index s = first[2] + at[2];
      const Index r = first[3] + at[3];
      Value sum;
      for (Index g = 0; g < sizes.naux; ++g) {
        const Axes left = grid == Grid::full ? Axes{g, s, p} : Axes{g, p, s};
        sum += std::conj(arrays.at(Tensor::vertex, left)) * arrays.at(Tensor::vertex, {g, q, r});
      }
      return grid == Grid::full ? sum : sum.real();
    });
  }
}

void check_integrals(const Sizes& sizes, Grid grid, std::span<const Tensor> tensors = integrals) {
  // The bound n·ε·Σ|term| on a sum in any order, for 2G terms of at most 1.
  const double rounding = std::pow(2 * sizes.naux, 2) * std::numeric_limits<double>::epsilon();
  Arrays arrays = synthetic_arrays({sizes.no, sizes.nv, sizes.naux});
  randomize_vertex(arrays, grid, tensors);
  for (const bool row_major : {false, true}) {
    arrays.set_row_major(row_major);
    const auto made = integrals_from_vertex(arrays);
    for (const Tensor tensor : tensors) {
      BOOST_TEST(made->find(tensor)->is_complex == (grid == Grid::full));
      BOOST_TEST(largest_error_in_boxes(*made, arrays, tensor) < rounding);
    }
  }
}

double asymmetry(Arrays& arrays, Tensor tensor, const std::array<std::size_t, 4>& order,
                 double sign = 1) {
  double largest = 0;
  for (const Axes& at : indices_of({{}, extents(tensor, arrays.sizes())}, false)) {
    const Axes partner{at[order[0]], at[order[1]], at[order[2]], at[order[3]]};
    largest =
        std::max(largest, std::abs(arrays.at(tensor, at) - sign * arrays.at(tensor, partner)));
  }
  return largest;
}

}  // namespace

BOOST_AUTO_TEST_CASE(integrals_follow_from_any_vertex_as_its_grid_says) {
  for (const Grid grid : {Grid::real, Grid::half, Grid::full}) {
    check_integrals({3, 5, 7}, grid);
    check_integrals({1, 1, 1}, grid);
  }
}

BOOST_AUTO_TEST_CASE(integrals_are_right_across_the_edges_of_panels) {
  check_integrals({1, 2, 2100}, Grid::real);
  check_integrals({1, 2, 1100}, Grid::full);
  check_integrals({1, 35, 5}, Grid::full, std::array{Tensor::v_ppph});
  check_integrals({11, 13, 110}, Grid::half, std::array{Tensor::v_pphh});
}

BOOST_AUTO_TEST_CASE(a_vertex_that_the_room_holds_is_read_once) {
  Arrays arrays = synthetic_arrays({.no = 3, .nv = 20, .naux = 300});
  randomize_vertex(arrays, Grid::full, std::array{Tensor::v_pphh});
  const auto cpu = open_cpu();
  const auto elements_read = [&](Index bytes) {
    std::vector<double> room(bytes / sizeof(double), std::nan(""));
    const auto made = integrals_from_vertex(arrays, *cpu, std::as_writable_bytes(std::span(room)));
    const Index before = arrays.elements_read();
    for (Index j = 0; j < 3; ++j)
      read_values(*made, Tensor::v_pphh, {{0, 0, 0, j}, {20, 20, 3, 1}});
    const Index read = arrays.elements_read() - before;
    BOOST_TEST(largest_error_in_boxes(*made, arrays, Tensor::v_pphh) < 1e-12);
    return read;
  };
  constexpr Index with_an_occupied_index = Index{300} * (23 * 23 - 20 * 20);
  BOOST_TEST(elements_read(16 * MiB) == with_an_occupied_index);
  BOOST_TEST(elements_read(512 * KiB) == 3 * with_an_occupied_index);
}

BOOST_AUTO_TEST_CASE(a_source_without_a_vertex_gives_no_integrals) {
  const auto stored = open_synthetic({.no = 2, .nv = 3});
  check_refused([&] { integrals_from_vertex(*stored); }, {"no Coulomb vertex"});
}

BOOST_AUTO_TEST_CASE(synthetic_tensors_depend_on_the_seed_but_not_on_the_box) {
  for (const SyntheticInput& input :
       {SyntheticInput{3, 5, 0, false}, {3, 5, 0, true}, {3, 5, 4, false}, {3, 5, 5, true}}) {
    SyntheticInput reseeded = input;
    reseeded.seed = 1;
    Arrays whole = synthetic_arrays(input);
    const Arrays other = synthetic_arrays(reseeded);
    for (const Tensor tensor : tensors_of(whole)) {
      BOOST_TEST(largest_error_in_boxes(*open_synthetic(input), whole, tensor) == 0);
      BOOST_TEST(whole.largest_difference(other, tensor) > 1e-3);
    }
  }
}

BOOST_AUTO_TEST_CASE(synthetic_tensors_have_the_symmetries_of_real_ones) {
  for (const bool is_complex : {false, true}) {
    for (const Index naux : {0, 4, 5}) {
      constexpr double rounding = 1e-16;  // Five terms of about 0.01.
      Arrays arrays(*with_vertex_expanded(open_synthetic({3, 5, naux, is_complex})));
      BOOST_TEST(!arrays.find(Tensor::vertex));
      BOOST_TEST(arrays.find(Tensor::v_ppph)->is_complex == is_complex);
      BOOST_TEST(asymmetry(arrays, Tensor::t2, {1, 0, 3, 2}) == 0);
      BOOST_TEST(asymmetry(arrays, Tensor::v_pphh, {1, 0, 3, 2}) < rounding);
      BOOST_TEST((asymmetry(arrays, Tensor::v_hhhp, {2, 1, 0, 3}) < rounding) == !is_complex);
      BOOST_TEST((asymmetry(arrays, Tensor::v_ppph, {2, 1, 0, 3}) < rounding) == !is_complex);
      BOOST_TEST(asymmetry(arrays, Tensor::j_ppph, {2, 1, 0, 3}) > 1e-3);
    }
  }
}

BOOST_AUTO_TEST_CASE(synthetic_values_of_a_closed_shell_are_those_of_the_first_release) {
  // Checkpoints of synthetic runs, and the energies in the docs, depend on each bit.
  std::uint64_t digest = 0;
  for (const SyntheticInput& input :
       {SyntheticInput{3, 5, 0, false}, {3, 5, 0, true}, {3, 5, 4, false}, {3, 5, 5, true}}) {
    synthetic_arrays(input).for_each([&](Tensor tensor, const Axes&, Value& value) {
      if (tensor == Tensor::l1 || tensor == Tensor::l2) return;  // It had neither.
      digest = mix(digest + std::bit_cast<std::uint64_t>(value.real()));
      digest = mix(digest + std::bit_cast<std::uint64_t>(value.imag()));
    });
  }
  BOOST_TEST(digest == 14485549628733613978U);
}

BOOST_AUTO_TEST_CASE(open_and_labelled_synthetic_tensors_do_not_depend_on_the_box) {
  for (const SyntheticInput& input : every_kind_of_input()) {
    const auto source = open_synthetic(input);
    Arrays whole(*source);
    whole.set_packed(!input.group.empty());
    for (const Tensor tensor : tensors_of(whole)) {
      BOOST_TEST(source->find(tensor)->packed_length.has_value() ==
                 (!input.group.empty() && index_count(tensor) == 4));
      BOOST_TEST(largest_error_in_boxes(*source, whole, tensor) == 0);
    }
  }
}

BOOST_AUTO_TEST_CASE(labels_only_clear_the_forbidden_blocks_and_rescale_the_rest) {
  Arrays plain = synthetic_arrays({.no = 5, .nv = 6});
  Arrays labelled = synthetic_arrays({.no = 5, .nv = 6, .group = {4}});
  for (const Axes& at : indices_of({{}, {6, 6, 6, 5}}, false)) {
    const double factor = (at[0] + at[1] - at[2] - at[3]) % 4 == 0 ? 2 : 0;
    BOOST_REQUIRE(labelled.at(Tensor::v_ppph, at) == factor * plain.at(Tensor::v_ppph, at));
  }
}

BOOST_AUTO_TEST_CASE(open_synthetic_tensors_have_their_symmetries_and_conserve_the_labels) {
  constexpr double rounding = 1e-15;  // A dozen terms of up to 0.3.
  for (const SyntheticInput& input : every_kind_of_input()) {
    Arrays arrays(*with_vertex_expanded(open_synthetic(input)));
    const Labels labels = read_labels(arrays);
    for (const Tensor tensor : tensors_of(arrays)) {
      if (index_count(tensor) < 2) continue;
      BOOST_TEST_INFO_SCOPE(tensor_name(tensor));
      const std::size_t half = index_count(tensor) / 2;
      double forbidden = 0;
      double allowed = 0;
      for (const Axes& at : indices_of({{}, extents(tensor, arrays.sizes())}, false)) {
        Label sum = 0;
        for (std::size_t axis = 0; axis < half; ++axis) {
          sum = labels.group.add(sum, labels.along(tensor, axis)[at[axis]]);
          sum = labels.group.subtract(sum, labels.along(tensor, axis + half)[at[axis + half]]);
        }
        (sum == 0 ? allowed : forbidden) += std::abs(arrays.at(tensor, at));
      }
      BOOST_TEST(forbidden == 0);
      BOOST_TEST(allowed > 0);

      if (half < 2 || set_of(tensor, 0) != set_of(tensor, 1)) continue;
      const bool is_t2 = role_of(tensor) == Tensor::t2;
      if (input.spin_orbitals || (is_t2 && input.unpaired)) {
        BOOST_TEST(asymmetry(arrays, tensor, {1, 0, 2, 3}, -1) < rounding);
      }
      if (is_t2 || role_of(tensor) == Tensor::v_pphh) {
        BOOST_TEST(asymmetry(arrays, tensor, {1, 0, 3, 2}) < rounding);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(each_electron_takes_the_vertex_of_its_own_spin) {
  Arrays arrays =
      synthetic_arrays({.no = 2, .nv = 4, .naux = 3, .is_complex = true, .unpaired = 1});
  Arrays made(*integrals_from_vertex(arrays));
  const Tensor alpha = with_spins(Tensor::vertex, Spins::a);
  const Tensor beta = with_spins(Tensor::vertex, Spins::b);
  const Tensor tensor = with_spins(Tensor::v_ppph, Spins::ba);
  for (const auto& [a, b, c, i] : indices_of({{}, {4, 3, 4, 3}}, false)) {
    Value sum;
    for (Index g = 0; g < 3; ++g) {
      sum += std::conj(arrays.at(beta, g, 2 + c, 2 + a)) * arrays.at(alpha, g, 3 + b, i);
    }
    BOOST_TEST(std::abs(made.at(tensor, a, b, c, i) - sum) < 1e-16);  // Three terms of 0.02.
  }
}

BOOST_AUTO_TEST_CASE(a_large_mesh_is_offered_without_its_zeros) {
  const auto mesh = open_synthetic({.no = 108, .nv = 864, .is_complex = true, .group = {3, 3, 3}});
  const Index length = mesh->find(Tensor::v_ppph)->packed_length.value();
  BOOST_TEST(length == Index{864} * 864 * 864 * 108 / 27);
  BOOST_TEST(read_values(*mesh, Tensor::v_ppph, {{length - 1}}).front() != 0.0);
}

BOOST_AUTO_TEST_CASE(synthetic_input_opens_up_to_the_limits_and_no_further) {
  const auto largest = open_synthetic({max_occupied, max_virtual, max_auxiliary, true});
  const Index last = max_occupied + max_virtual - 1;
  const auto corner =
      read_values(*largest, Tensor::vertex, {{max_auxiliary - 2, last, last}, {2, 1, 1, 1}});
  BOOST_TEST((corner[0] != 0.0 && corner[0] == std::conj(corner[1])));
  check_refused([] { open_synthetic({max_occupied + 1, 1}); }, {"10001 occupied", "10000"});
  check_refused([] { open_synthetic({1, max_virtual + 1}); }, {"20001 virtual"});
  check_refused([] { open_synthetic({1, 1, max_auxiliary + 1}); }, {"auxiliary"});
  check_refused([] { open_synthetic({-1, 1}); }, {"-1 occupied"});
  check_refused([] { open_synthetic({.no = 5000, .nv = 2, .unpaired = 1}); },
                {"10001", "both spins"});
  check_refused([] { open_synthetic({.no = 1, .nv = 2, .unpaired = 3}); }, {"3 unpaired"});
  check_refused([] { open_synthetic({.unpaired = 0, .spin_orbitals = true}); }, {"not both"});
  check_refused([] { open_synthetic({.group = {16, 17}}); }, {"16,17", "256"});
  check_refused([] { open_synthetic({.group = {2, 0}}); }, {"2,0", "positive"});
}

}  // namespace tercet::test
