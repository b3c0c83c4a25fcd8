// Vertices that are cut from a molecule's fit.
#include <boost/test/unit_test.hpp>

#include "api/c_job.hpp"
#include "base/hash.hpp"
#include "support/gpu.hpp"
#include "support/skip.hpp"

namespace tercet::test {
namespace {

constexpr Index no = 3, nv = 7, orbitals = no + nv;

/// L[G,μ,ν] = x[G,μ] x[G,ν] for a random x, so that the vertex is quick to find.
struct MadeUpFit {
  Index naux;
  Index functions;
  Index rows_read = 0;

  [[nodiscard]] double x(Index g, Index mu) const {
    return unit_interval(mix(g * functions + mu)) - 0.5;
  }

  static int fill(const int64_t* begin, const int64_t* extent, double* values, void* context) {
    MadeUpFit& fit = *static_cast<MadeUpFit*>(context);
    fit.rows_read += extent[0];
    for (Index g = begin[0]; g < begin[0] + extent[0]; ++g) {
      for (Index mu = 0; mu < fit.functions; ++mu) {
        for (Index nu = 0; nu <= mu; ++nu) *values++ = fit.x(g, mu) * fit.x(g, nu);
      }
    }
    return 0;
  }

  [[nodiscard]] std::vector<double> vertex(const std::vector<double>& coefficients) const {
    std::vector<double> all(naux * orbitals * orbitals);
    for (Index g = 0; g < naux; ++g) {
      std::array<double, orbitals> turned{};
      for (Index n = 0; n < functions * orbitals; ++n)
        turned[n / functions] += x(g, n % functions) * coefficients[n];
      for (Index pq = 0; pq < orbitals * orbitals; ++pq)
        all[g + naux * pq] = turned[pq / orbitals] * turned[pq % orbitals];
    }
    return all;
  }
};

/// Cuts two vertices, and compares (T). Returns how many rows the second cut has read.
Index check_cuts(MadeUpFit fit, const char* backend, const char* memory_of_cut) {
  const HeldInput held({.no = no, .nv = nv, .naux = 1});
  const Job job = make_job(held);
  tercet_share_context(job.get(), job.get());
  tercet_set_option(job.get(), "backend", backend);
  tercet_set_fit(job.get(), MadeUpFit::fill, &fit, fit.naux, fit.functions);
  const auto energy = [&] {
    tercet_set_option(job.get(), "memory", "256M");
    BOOST_TEST_REQUIRE(tercet_run(job.get()) == TERCET_OK, tercet_message(job.get()));
    return tercet_number(job.get(), "energy_t");
  };
  for (const std::uint64_t seed : {1000, 9000}) {
    std::vector<double> coefficients(fit.functions * orbitals);
    for (std::size_t n = 0; n < coefficients.size(); ++n)
      coefficients[n] = 0.3 * (unit_interval(mix(mix(seed) + n)) - 0.5);
    fit.rows_read = 0;
    tercet_set_option(job.get(), "memory", memory_of_cut);
    BOOST_TEST_REQUIRE(
        tercet_cut_vertex(job.get(), "vertex", coefficients.data(), orbitals) == TERCET_OK,
        tercet_message(job.get()));
    const double found = energy();
    const std::vector<double> vertex = fit.vertex(coefficients);
    const Shape shape{fit.naux, orbitals, orbitals};
    tercet_set_array(job.get(), "vertex", vertex.data(), 3, shape.data(), nullptr, 0);
    BOOST_TEST(std::abs(found / energy() - 1) < 1e-12);
  }
  return fit.rows_read;
}

BOOST_AUTO_TEST_SUITE(fits)

BOOST_AUTO_TEST_CASE(a_vertex_is_cut_whole_or_some_rows_at_a_time) {
  for (const char* memory : {"64M", "300K"}) BOOST_TEST(check_cuts({23, 37}, "cpu", memory) == 23);
}

BOOST_AUTO_TEST_CASE(the_fit_is_kept_as_far_as_it_fits_on_a_gpu) {
  if (!expects_gpu()) return skip("no GPU");
  BOOST_TEST(check_cuts({23, 37}, "cuda", "64M") == 0);
  const Index read_again = check_cuts({23, 37}, "cuda", "300K");
  BOOST_TEST((read_again > 0 && read_again < 23));
}

BOOST_AUTO_TEST_CASE(a_cut_that_cannot_be_made_says_why) {
  const HeldInput held({.no = no, .nv = nv, .naux = 1});
  const Job job = make_job(held);
  const std::vector<double> coefficients(16);
  const auto check = [&](const char* tensor, Index count, std::string_view cause) {
    BOOST_TEST(tercet_cut_vertex(job.get(), tensor, coefficients.data(), count) ==
               TERCET_INPUT_ERROR);
    BOOST_TEST(mentions(tercet_message(job.get()), cause), tercet_message(job.get()));
  };
  check("vertex", 4, "no fit");
  const auto fail = [](const int64_t*, const int64_t*, double*, void*) { return 7; };
  tercet_set_fit(job.get(), fail, nullptr, 0, 4);
  check("vertex", 4, "0 rows");
  tercet_set_fit(job.get(), fail, nullptr, 2, 4);
  check("t2", 4, "no vertex");
  check("vertex", 5, "0 to 4 orbitals");
  check("vertex", 4, "returned 7");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace tercet::test
