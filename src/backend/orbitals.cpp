#include "backend/orbitals.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {

OrbitalTable::OrbitalTable(const Layout& layout)
    : no(layout.method().occupied.orbitals()),
      virtuals(layout.padded_virtuals()),
      planes(layout.method().planes()),
      terms(planes * (layout.method().has_fock || layout.method().has_adjoint ? 2 : 1)) {}

std::vector<double> tabulate(const Orbitals& orbitals, const Offsets& offsets,
                             const Scales& scales) {
  const Layout& layout = offsets.layout();
  const Method& method = layout.method();
  const OrbitalTable at(layout);
  const Index no = at.no;
  const Index nv = method.virtuals.orbitals();
  std::vector<double> table(at.local(0, round_up(orbitals.locals(), locals_at_once)));

  // Only differences count. Measured from the top occupied orbital, they survive FP32.
  const double zero = *std::max_element(orbitals.eps_h.begin(), orbitals.eps_h.end());
  double farthest = 0;
  for (const auto* eps : {&orbitals.eps_h, &orbitals.eps_p}) {
    for (const double value : *eps) farthest = std::max(farthest, std::abs(value - zero));
  }
  const auto position = [&](Index i) {
    const Member member = method.occupied.member(i);
    return method.occupied[member.space].first + member.local;
  };
  for (Index i = 0; i < no; ++i) table[at.eps_h(position(i))] = orbitals.eps_h[i] - zero;
  for (Index n = 0; n < std::ssize(orbitals.local); ++n)
    table[at.local(position(n % no), n / no)] = orbitals.local[n];
  // Padding lies so high that no denominator with it is zero.
  std::fill_n(table.begin(), at.virtuals, 6 * farthest + 1);

  const std::vector<double>& singles =
      method.singles == Tensor::t1 ? orbitals.t1 : orbitals.singles;
  for (Index a = 0; a < nv; ++a) {
    const Orbital place = offsets.virtual_orbital(method.virtuals.member(a));
    const Index padded = layout.tiles[place.tile].first + place.local;
    const int partners = method.occupied.find(method.virtuals[place.space].label);
    table[at.eps_p(padded)] = orbitals.eps_p[a] - zero;
    for (int plane = 0; plane < at.planes; ++plane) {
      for (int term = 0; term < at.terms; ++term) {
        const bool is_fock = term >= at.planes;
        const int pair_plane = term % at.planes;
        const std::vector<double>& tensor = is_fock ? orbitals.fock : singles;
        if (tensor.empty()) continue;
        const double sign = plane == 0 && pair_plane == 1 ? -1 : 1;  // i · i
        const double factor = sign * method.singles_factor * scales.products() /
                              (is_fock ? scales.amplitudes : scales.integrals);
        for (Index i = 0; i < no; ++i) {
          if (method.occupied.member(i).space != partners) continue;
          table[at.coefficient(plane, term, padded, position(i))] =
              factor * tensor[((plane ^ pair_plane) * no + i) * nv + a];
        }
      }
    }
  }
  return table;
}

}  // namespace tercet
