#include "backend/orbitals.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {

OrbitalTable::OrbitalTable(const Layout& layout)
    : no(layout.problem.no),
      virtuals(layout.padded_virtuals()),
      planes(layout.problem.planes()),
      terms(planes * (layout.problem.has_fock ? 2 : 1)) {}

std::vector<double> tabulate(const Orbitals& orbitals, const Layout& layout, const Scales& scales) {
  const OrbitalTable at(layout);
  const Index no = layout.problem.no;
  const Index nv = layout.problem.nv;
  std::vector<double> table(at.eps_h(no));

  // Only differences count. Measured from the top occupied orbital, they survive FP32.
  const double zero = *std::max_element(orbitals.eps_h.begin(), orbitals.eps_h.end());
  double farthest = 0;
  for (const auto* eps : {&orbitals.eps_h, &orbitals.eps_p}) {
    for (const double value : *eps) farthest = std::max(farthest, std::abs(value - zero));
  }
  for (Index i = 0; i < no; ++i) table[at.eps_h(i)] = orbitals.eps_h[i] - zero;
  // Padding lies so high that no denominator with it is zero.
  std::fill_n(table.begin(), at.virtuals, 6 * farthest + 1);

  for (Index a = 0; a < nv; ++a) {
    const Index padded = a / layout.virtuals.size * layout.width(0) + a % layout.virtuals.size;
    table[at.eps_p(padded)] = orbitals.eps_p[a] - zero;
    for (int plane = 0; plane < at.planes; ++plane) {
      for (int term = 0; term < at.terms; ++term) {
        const bool is_fock = term >= at.planes;
        const int pair_plane = term % at.planes;
        const std::vector<double>& tensor = is_fock ? orbitals.fock : orbitals.t1;
        const double sign = plane == 0 && pair_plane == 1 ? -1 : 1;  // i · i
        const double factor =
            sign * scales.products() / (is_fock ? scales.amplitudes : scales.integrals);
        for (Index i = 0; i < no; ++i) {
          table[at.coefficient(plane, term, padded, i)] =
              factor * tensor[((plane ^ pair_plane) * no + i) * nv + a];
        }
      }
    }
  }
  return table;
}

}  // namespace tercet
