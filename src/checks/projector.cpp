#include "checks/projector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tercet/error.hpp"

namespace tercet::checks {

// Cholesky's factorisation with pivots, which leaves in `projector` what it cannot account for.
std::vector<double> local_orbitals_of(std::vector<double> projector, const Sizes& sizes,
                                      const std::string& name) {
  const Index no = sizes.no + sizes.no_beta;
  const auto by_magnitude = [](double x) { return std::abs(x); };
  const auto largest = [&] { return std::ranges::max_element(projector, {}, by_magnitude); };
  const double scale = no > 0 ? std::abs(*largest()) : 0;
  const auto at = [&](Index i, Index j) -> double& { return projector[j * no + i]; };

  std::vector<double> local;
  for (const auto& [begin, end] : {std::pair{Index{0}, sizes.no}, {sizes.no, no}}) {
    for (Index count = 0; count < end - begin; ++count) {
      Index pivot = begin;
      for (Index i = begin; i < end; ++i) pivot = at(i, i) > at(pivot, pivot) ? i : pivot;
      if (at(pivot, pivot) <= 1e-13 * scale) break;
      local.resize(std::max(std::ssize(local), (count + 1) * no));
      double* const u = &local[count * no];
      for (Index i = begin; i < end; ++i) u[i] = at(i, pivot) / std::sqrt(at(pivot, pivot));
      for (Index j = begin; j < end; ++j) {
        for (Index i = begin; i < end; ++i) at(i, j) -= u[i] * u[j];
      }
    }
  }
  if (no == 0 || std::abs(*largest()) <= 1e-8 * scale) return local;
  throw InputError(fmt::format(
      "{}: expected the sum over the local orbitals K of u[i,K] u[j,K], which is symmetric and has "
      "no negative eigenvalue; found a matrix that differs from such a sum by {:.2g}",
      name, std::abs(*largest())));
}

}  // namespace tercet::checks
