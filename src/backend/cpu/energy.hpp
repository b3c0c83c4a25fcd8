#pragma once

#include "backend/buffer.hpp"
#include "backend/cpu/kernels.hpp"
#include "backend/cpu/vector.hpp"

// The energy pass on cubes of 4³ virtuals. docs/method.md derives the sums over the orders of ijk.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vectors' attributes.
namespace tercet::cpu {

constexpr int side = Packing::cpu_granule;

/// A value for each (a,b,c) of a cube: at[c][b] is a vector along a.
template <class Real>
struct Cube {
  Vector<Real, side> at[side][side];
};

template <class Real>
[[gnu::always_inline]] inline void transpose(Vector<Real, side> (&m)[side]) {
  using V = Vector<Real, side>;
  const V even01{m[0][0], m[1][0], m[0][2], m[1][2]};
  const V odd01{m[0][1], m[1][1], m[0][3], m[1][3]};
  const V even23{m[2][0], m[3][0], m[2][2], m[3][2]};
  const V odd23{m[2][1], m[3][1], m[2][3], m[3][3]};
  m[0] = V{even01[0], even01[1], even23[0], even23[1]};
  m[1] = V{odd01[0], odd01[1], odd23[0], odd23[1]};
  m[2] = V{even01[2], even01[3], even23[2], even23[3]};
  m[3] = V{odd01[2], odd01[3], odd23[2], odd23[3]};
}

/// W for the orbitals `ijk` in order `o`: the sum of six products.
template <class Real>
[[gnu::always_inline]] inline void gather(Cube<Real>& w, const Cell& cell, const Real* plane,
                                          const Triple& cube, const Triple& ijk, int o) {
  constexpr Index patch = Index{side} * side;
  const Real* first_patch[6];
#pragma GCC unroll 6
  for (int v = 0; v < 6; ++v)
    first_patch[v] = plane + cell.terms[o][v].first_patch(cube, ijk) * patch;
  // A product with the virtuals in order (p,q,r) has vectors along q.
  const auto line = [&](int first, int second, Index p, Index r) {
    const int v = order_number(first, second);
    return first_patch[v] + p * cell.terms[o][v].stride * patch + r * side;
  };
  constexpr int A = 0, B = 1, C = 2;  // NOLINT(readability-*): the virtuals' places
  Vector<Real, side> m[side];
#pragma GCC unroll 4
  for (int b = 0; b < side; ++b) {
#pragma GCC unroll 4
    for (int a = 0; a < side; ++a)
      m[a] = vector_at<side>(line(A, C, a, b)) + vector_at<side>(line(B, C, b, a));
    transpose<Real>(m);
#pragma GCC unroll 4
    for (int c = 0; c < side; ++c) w.at[c][b] = m[c] + vector_at<side>(line(B, A, b, c));
  }
#pragma GCC unroll 4
  for (int c = 0; c < side; ++c) {
#pragma GCC unroll 4
    for (int a = 0; a < side; ++a)
      m[a] = vector_at<side>(line(A, B, a, c)) + vector_at<side>(line(C, B, c, a));
    transpose<Real>(m);
#pragma GCC unroll 4
    for (int b = 0; b < side; ++b) w.at[c][b] += m[b] + vector_at<side>(line(C, A, c, b));
  }
}

/// Turns W into Z. `virtuals` and `orbitals` count from the first of all.
template <class Real>
[[gnu::always_inline]] inline void add_singles(Cube<Real>& z, const Cell& cell,
                                               const Workbench<Real>& bench, int plane,
                                               const Triple& cube, const Triple& virtuals,
                                               const Triple& orbitals) {
  const auto no = static_cast<int>(bench.table.no);
  for (int term = 0; term < bench.table.terms; ++term) {
    const Real* t[3];
    const Real* pair[3];
#pragma GCC unroll 3
    for (int n = 0; n < 3; ++n) {
      t[n] = bench.orbitals + bench.table.coefficient(plane, term, virtuals[n], orbitals[n]);
      pair[n] = elements_at<Real>(bench.pool, cell.pair[n]) +
                cell.pair_patch<side>(cube, n, orbitals[n == 0 ? 1 : 0], orbitals[n == 2 ? 1 : 2],
                                      term, no);
    }
#pragma GCC unroll 4
    for (int c = 0; c < side; ++c) {
#pragma GCC unroll 4
      for (int b = 0; b < side; ++b) {
        z.at[c][b] = z.at[c][b] + vector_at<side>(t[0]) * pair[0][c * side + b] +
                     vector_at<side>(pair[1] + c * side) * t[1][b] +
                     vector_at<side>(pair[2] + b * side) * t[2][c];
      }
    }
  }
}

template <class Real>
[[gnu::always_inline]] inline double cube_energy(const Cell& cell, int channel,
                                                 const Workbench<Real>& bench, int plane,
                                                 const Triple& cube, const Triple& ijk) {
  const OrbitalTable& table = bench.table;
  Triple virtuals{};
  Triple orbitals{};
  Real eps_ijk = 0;
  for (int n = 0; n < 3; ++n) {
    virtuals[n] = cell.first_virtual[n] + cube[n] * side;
    orbitals[n] = cell.first_occupied[n] + ijk[n];
    eps_ijk += bench.orbitals[table.eps_h(orbitals[n])];
  }
  const Real* ket = bench.products + plane * cell.plane_size;
  const Real* bra = ket + cell.plane_size * table.planes * channel;

  Cube<Real> w[6];
  Cube<Real> z[6];
#pragma GCC unroll 6
  for (int o = 0; o < 6; ++o) {
    gather(w[o], cell, ket, cube, ijk, o);
    z[o] = w[o];
    add_singles(z[o], cell, bench, plane, cube, virtuals, arranged(orbitals, o));
  }
  for (int o = 0; channel != 0 && o < 6; ++o) gather(w[o], cell, bra, cube, ijk, o);

  using V = Vector<Real, side>;
  const Real* eps_p = bench.orbitals + table.eps_p(0);
  V sum{};
  for (int c = 0; c < side; ++c) {
    for (int b = 0; b < side; ++b) {
      V dot{};
#pragma GCC unroll 6
      for (int o = 0; o < 6; ++o) dot += w[o].at[c][b] * z[o].at[c][b];
      const V w_even = w[0].at[c][b] + w[1].at[c][b] + w[2].at[c][b];
      const V w_odd = w[3].at[c][b] + w[4].at[c][b] + w[5].at[c][b];
      const V z_even = z[0].at[c][b] + z[1].at[c][b] + z[2].at[c][b];
      const V z_odd = z[3].at[c][b] + z[4].at[c][b] + z[5].at[c][b];
      const V gap = eps_ijk - eps_p[virtuals[2] + c] - eps_p[virtuals[1] + b] -
                    vector_at<side>(eps_p + virtuals[0]);
      sum += (3 * dot + w_even * (z_even - 2 * z_odd) + w_odd * (z_odd - 2 * z_even)) / gap;
    }
  }
  return cell.weight(cube, ijk) * (sum[0] + sum[1] + sum[2] + sum[3]);
}

template <class Real>
[[gnu::always_inline]] inline double cell_energy(const Cell& cell, int channel,
                                                 const Workbench<Real>& bench) {
  double energy = 0;
  for (int plane = 0; plane < bench.table.planes; ++plane) {
    for (std::uint32_t n = 0; n < cell.occupied.count(); ++n) {
      const Triple ijk = cell.occupied.at(n);
      for (std::uint32_t m = 0; m < cell.cubes.count(); ++m) {
        energy += cube_energy(cell, channel, bench, plane, cell.cubes.at(m), ijk);
      }
    }
  }
  return energy;
}

}  // namespace tercet::cpu
// NOLINTEND(modernize-avoid-c-arrays)
