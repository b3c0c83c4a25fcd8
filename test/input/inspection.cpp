#include "input/inspection.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <random>
#include <set>
#include <utility>

#include "input/samples.hpp"

namespace tercet::test {
namespace {

Inspection inspect_box(Source& source, Tensor tensor, const Box& box) {
  const TensorInfo info = source.find(tensor).value();
  std::vector<double> values(static_cast<std::size_t>(box.size() * (info.is_complex ? 2 : 1)));
  source.read(tensor, box, values);
  Inspection inspection;
  inspect(inspection, tensor, info, source.sizes(), box, values);
  return inspection;
}

Inspection inspect_whole(Source& source, Tensor tensor) {
  return inspect_box(source, tensor, {{}, extents(tensor, source.sizes())});
}

/// As if each slice along `axis` went to a rank of its own.
Inspection inspect_by_ranks(Source& source, Tensor tensor, std::size_t axis) {
  Inspection all;
  Box box{{}, extents(tensor, source.sizes())};
  const Index ranks = std::exchange(box.extent[axis], 1);
  for (; box.begin[axis] < ranks; ++box.begin[axis]) {
    const Inspection own = inspect_box(source, tensor, box);
    all.fingerprint += own.fingerprint;
    all.largest = std::max(all.largest, own.largest);
    for (std::size_t n = 0; n < all.moments.size(); ++n) all.moments[n] += own.moments[n];
  }
  return all;
}

void judge(Source& source, Tensor tensor = Tensor::t2) {
  check_symmetry(inspect_by_ranks(source, tensor, 3), tensor, source.find(tensor).value(),
                 source.sizes());
}

void add_noise(Arrays& arrays, double size) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise(0, size);
  arrays.assign(Tensor::t2,
                [&](const Axes& at) { return arrays.at(Tensor::t2, at) + noise(random); });
}

}  // namespace

BOOST_AUTO_TEST_CASE(an_inspection_is_independent_of_layout_blocks_and_threads) {
  // Whole, t2 is large enough for threads; in slices it is not.
  Arrays arrays = synthetic_arrays({.no = 15, .nv = 18, .is_complex = true});
  const Inspection whole = inspect_whole(arrays, Tensor::t2);
  for (std::size_t form = 0; form < 8; ++form) {
    arrays.set_row_major(form >= 4);
    const Inspection parts = inspect_by_ranks(arrays, Tensor::t2, form % 4);
    BOOST_TEST(parts.fingerprint == whole.fingerprint);
    BOOST_TEST(parts.largest == whole.largest);
    double largest = 0;
    for (std::size_t n = 0; n < whole.moments.size(); ++n) {
      largest = std::max(largest, std::abs(parts.moments[n] - whole.moments[n]));
    }
    BOOST_TEST(largest < 1e-12);  // Sums of 10⁵ terms, of order 1 in all, in another order.
  }
}

BOOST_AUTO_TEST_CASE(the_fingerprint_notices_one_bit_of_any_element_and_a_swap) {
  Arrays arrays = synthetic_arrays({.no = 2, .nv = 3, .is_complex = true});
  const Tensor tensor = Tensor::v_ppph;
  std::set<std::uint64_t> seen;
  const auto is_new = [&] { return seen.insert(inspect_whole(arrays, tensor).fingerprint).second; };
  BOOST_TEST(is_new());
  for (const Axes& at : indices_of({{}, extents(tensor, arrays.sizes())}, false)) {
    Arrays::Value& value = arrays.at(tensor, at);
    value.real(std::nextafter(value.real(), 1));
    BOOST_TEST(is_new());
    value = std::conj(value);
    BOOST_TEST(is_new());
  }
  std::swap(arrays.at(tensor, {0, 1, 0, 0}), arrays.at(tensor, {1, 0, 0, 0}));
  BOOST_TEST(is_new());
  arrays.assign(Tensor::j_ppph, [&](const Axes& at) { return arrays.at(tensor, at); });
  BOOST_TEST(!seen.contains(inspect_whole(arrays, Tensor::j_ppph).fingerprint));
}

BOOST_AUTO_TEST_CASE(the_fingerprint_ignores_the_sign_of_zero_and_zero_imaginary_parts) {
  const auto of = [](const std::vector<double>& values, bool is_complex) {
    Inspection inspection;
    inspect(inspection, Tensor::t1, {"", is_complex}, {1, 2}, {{}, {2, 1, 1, 1}}, values);
    BOOST_TEST(inspection.largest == 3);
    return inspection.fingerprint;
  };
  BOOST_TEST(of({-3, -0.0}, false) == of({-3, 0}, false));
  BOOST_TEST(of({-3, 0, 0, -0.0}, true) == of({-3, 0}, false));
}

BOOST_AUTO_TEST_CASE(a_value_that_is_not_finite_is_named_with_its_indices) {
  Arrays arrays = synthetic_arrays({.no = 2, .nv = 3, .is_complex = true});
  arrays.at(Tensor::v_hhhp, {1, 0, 1, 2}).imag(-HUGE_VAL);
  arrays.at(Tensor::t1, {2, 1}) = std::nan("");
  for (const bool row_major : {false, true}) {
    arrays.set_row_major(row_major);
    check_refused([&] { inspect_by_ranks(arrays, Tensor::v_hhhp, 3); },
                  {"the arrays", "infinity at [1,0,1,2]"});
    check_refused([&] { inspect_whole(arrays, Tensor::t1); }, {"NaN at [2,1]"});
  }
}

BOOST_AUTO_TEST_CASE(symmetric_tensors_pass_at_any_size) {
  for (Index no = 0; no <= 4; ++no) {
    for (Index nv = 0; nv <= 5; ++nv) {
      const auto source = open_synthetic({no, nv, 0, (no + nv) % 2 == 0});
      BOOST_CHECK_NO_THROW(judge(*source));
      BOOST_CHECK_NO_THROW(judge(*source, Tensor::v_pphh));
    }
  }
}

BOOST_AUTO_TEST_CASE(loose_convergence_zero_and_mere_noise_pass) {
  Arrays water = water_arrays();
  add_noise(water, 1e-5);
  BOOST_CHECK_NO_THROW(judge(water));
  water.assign(Tensor::t2, [](const Axes&) { return 0; });
  BOOST_CHECK_NO_THROW(judge(water));
  add_noise(water, 1e-9);
  BOOST_CHECK_NO_THROW(judge(water));
}

BOOST_AUTO_TEST_CASE(two_equal_pair_amplitudes_are_never_taken_for_spin_orbitals) {
  constexpr Index nv = 2000;  // Enough choices that some meet in the sketch with opposite signs.
  for (Index a = 1; a < nv; ++a) {
    Inspection inspection;
    const std::vector<double> value{-0.1};
    inspect(inspection, Tensor::t2, {}, {2, nv}, {{0, 0, 0, 0}}, value);
    inspect(inspection, Tensor::t2, {}, {2, nv}, {{a, a, 1, 1}}, value);
    BOOST_CHECK_NO_THROW(check_symmetry(inspection, Tensor::t2, {}, {2, nv}));
  }
}

BOOST_AUTO_TEST_CASE(a_layout_that_breaks_the_symmetry_is_refused_at_any_size) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Index no = 2 + static_cast<Index>(seed % 3);
    const Index nv = no + 1 + static_cast<Index>(seed % 4);
    Arrays arrays = synthetic_arrays({no, nv, 0, seed % 2 == 0, seed});
    const Tensor tensor = seed % 5 == 0 ? Tensor::v_pphh : Tensor::t2;
    arrays.set_row_major(true);
    const auto stored = read_values(arrays, tensor, {{}, extents(tensor, arrays.sizes())});
    arrays.assign(tensor, [next = stored.begin()](const Axes&) mutable { return *next++; });
    check_refused([&] { judge(arrays, tensor); }, {"the arrays", "[b,a,j,i]"});
  }
}

BOOST_AUTO_TEST_CASE(one_badly_wrong_amplitude_is_refused_wherever_it_is) {
  Arrays arrays = synthetic_arrays({.no = 3, .nv = 3, .is_complex = true});
  for (const Axes& at : indices_of({{}, {3, 3, 3, 3}}, false)) {
    if (at[0] == at[1] && at[2] == at[3]) continue;  // It is its own partner.
    const Arrays::Value right = arrays.at(Tensor::t2, at);
    arrays.at(Tensor::t2, at) += Arrays::Value(0, 0.01);
    check_refused([&] { judge(arrays); }, {"symmetry"});
    arrays.at(Tensor::t2, at) = right;
  }
}

}  // namespace tercet::test
