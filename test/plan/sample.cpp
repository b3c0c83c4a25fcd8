#include "mixed/sample.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <limits>
#include <random>

#include "base/hash.hpp"

using namespace tercet;

namespace {

/// Task energies that span four orders of magnitude, with a bias and noise in their rough values.
struct Population {
  Population() {
    std::mt19937_64 generator(3);
    for (int n = 0; n < 2000; ++n) {
      const double energy = -std::pow(10, -3 - 4 * unit_interval(generator()));
      exact.push_back({{n, 0, 0}, {energy, 0}});
      rough.push_back({{n, 0, 0}, {energy * (1 + 1e-4 * (unit_interval(generator()) - 0.3)), 0}});
      total += energy;
    }
  }
  std::vector<FinishedTask> exact;
  std::vector<FinishedTask> rough;
  double total = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(the_bound_covers_the_error_and_is_not_idle, Population) {
  int covered = 0;
  int within_a_tenth = 0;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const Estimate estimate = Sample(rough, 48, seed).estimate(exact);
    covered += std::abs(estimate.energy.t - total) <= estimate.error ? 1 : 0;
    within_a_tenth += std::abs(estimate.energy.t - total) <= estimate.error / 10 ? 1 : 0;
  }
  BOOST_TEST(covered >= 490);  // 99% less two deviations of 500 draws.
  BOOST_TEST(within_a_tenth < 250);
}

BOOST_FIXTURE_TEST_CASE(a_larger_sample_holds_the_smaller, Population) {
  const std::vector<Task> small = Sample(rough, 48, 1).missing_from({});
  const std::vector<Task> large = Sample(rough, 200, 1).missing_from({});
  BOOST_TEST(large.size() > 2 * small.size());
  BOOST_TEST(std::includes(large.begin(), large.end(), small.begin(), small.end()));
}

BOOST_FIXTURE_TEST_CASE(a_task_that_overflowed_is_always_redone, Population) {
  rough[5].energy.t = std::numeric_limits<double>::quiet_NaN();
  rough[6].energy.ct = std::numeric_limits<double>::infinity();
  const Estimate estimate = Sample(rough, 48, 1).estimate(exact);
  BOOST_TEST(std::abs(estimate.energy.t - total) <= estimate.error);
  BOOST_TEST(estimate.energy.ct == 0);
}
