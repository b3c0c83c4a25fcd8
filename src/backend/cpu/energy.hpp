#pragma once

#include <cmath>

#include "backend/cpu/kernels.hpp"
#include "backend/cpu/vector.hpp"
#include "device/buffer.hpp"

// The energy pass on cubes of 4³ virtuals. docs/method.md derives the sums over the orders of ijk.
// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vectors' attributes.
namespace tercet::cpu {

constexpr int side = cpu_granule;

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

/// The lines of one term's product in a cube. With the virtuals in order (p,q,r), they run along q.
template <class Real>
struct Lines {
  const Real* first;
  Index per_p;

  [[gnu::always_inline]] const auto& operator()(Index p, Index r) const {
    return vector_at<side>(first + p * per_p + r * side);
  }
};

template <class Real>
[[gnu::always_inline]] inline Lines<Real> lines_of(const Term& term, const Real* plane,
                                                   const Triple& cube, const Triple& steps) {
  constexpr Index patch = Index{side} * side;
  return {plane + term.first_patch(cube, steps) * patch, term.stride * patch};
}

/// A closed shell's W for the orbitals `ijk` in order `o`: the sum of six products.
template <class Real>
[[gnu::always_inline]] inline void gather(Cube<Real>& w, const Subtask& subtask, const Real* plane,
                                          const Triple& cube, const Triple& ijk, int o) {
  const auto lines = [&](int first, int second) {
    return lines_of(subtask.terms[o][order_number(first, second)], plane, cube, ijk);
  };
  constexpr int A = 0, B = 1, C = 2;  // NOLINT(readability-*): the virtuals' places
  const Lines<Real> abc = lines(A, B), acb = lines(A, C), bac = lines(B, A);
  const Lines<Real> bca = lines(B, C), cab = lines(C, A), cba = lines(C, B);
  Vector<Real, side> m[side];
#pragma GCC unroll 4
  for (int b = 0; b < side; ++b) {
#pragma GCC unroll 4
    for (int a = 0; a < side; ++a) m[a] = acb(a, b) + bca(b, a);
    transpose<Real>(m);
#pragma GCC unroll 4
    for (int c = 0; c < side; ++c) w.at[c][b] = m[c] + bac(b, c);
  }
#pragma GCC unroll 4
  for (int c = 0; c < side; ++c) {
#pragma GCC unroll 4
    for (int a = 0; a < side; ++a) m[a] = abc(a, c) + cba(c, a);
    transpose<Real>(m);
#pragma GCC unroll 4
    for (int b = 0; b < side; ++b) w.at[c][b] += m[b] + cab(c, b);
  }
}

/// The antisymmetric W: the sum of nine products.
template <class Real>
[[gnu::always_inline]] inline void gather(Cube<Real>& w, const Subtask& subtask, const Real* plane,
                                          const Triple& cube, const Triple& ijk) {
  Lines<Real> abc[3];
  Lines<Real> bac[3];
  Lines<Real> cab[3];
#pragma GCC unroll 3
  for (int n = 0; n < 3; ++n) {
    const Triple steps = subtask.steps<Form::antisymmetric>(ijk, n);
    abc[n] = lines_of(subtask.terms[n][0], plane, cube, steps);
    bac[n] = lines_of(subtask.terms[n][1], plane, cube, steps);
    cab[n] = lines_of(subtask.terms[n][2], plane, cube, steps);
  }
  Vector<Real, side> m[side];
#pragma GCC unroll 4
  for (int c = 0; c < side; ++c) {
#pragma GCC unroll 4
    for (int a = 0; a < side; ++a) m[a] = abc[0](a, c) - abc[1](a, c) + abc[2](a, c);
    transpose<Real>(m);
#pragma GCC unroll 4
    for (int b = 0; b < side; ++b) {
      w.at[c][b] = m[b] - (bac[0](b, c) - bac[1](b, c) + bac[2](b, c)) +
                   (cab[0](c, b) - cab[1](c, b) + cab[2](c, b));
    }
  }
}

/// One cube of a subtask for one i, j and k, in one plane.
struct Point {
  int plane;
  Triple cube;
  Triple ijk;
  Triple virtuals;  ///< These two count from the first of all.
  Triple orbitals;
  int terms;  ///< Of Z − W: those of the table, or none.
};

/// Adds row `n` of Z − W.
template <Form F, class Real>
[[gnu::always_inline]] inline void add_singles(Cube<Real>& z, const Subtask& subtask,
                                               const Operands<Real>& operands, const Point& at,
                                               int n) {
  const auto& row = subtask.singles[n];
  if (row[0].per_j + row[1].per_j + row[2].per_j == 0) return;
  for (int term = 0; term < at.terms; ++term) {
    Vector<Real, side> t[3];
    const Real* pair[3];
#pragma GCC unroll 3
    for (int p = 0; p < 3; ++p) {
      const auto [i, j, k] = singles_places(F, n, p);
      t[p] =
          Real(sign_of_term(F, n, p)) *
          vector_at<side>(operands.orbitals + operands.table.coefficient(
                                                  at.plane, term, at.virtuals[p], at.orbitals[i]));
      pair[p] = elements_at<Real>(operands.pool, subtask.pair[p]) +
                subtask.pair_patch<side>(at.cube, n, p, at.orbitals[j], at.orbitals[k], term);
    }
#pragma GCC unroll 4
    for (int c = 0; c < side; ++c) {
#pragma GCC unroll 4
      for (int b = 0; b < side; ++b) {
        z.at[c][b] = z.at[c][b] + t[0] * pair[0][c * side + b] +
                     vector_at<side>(pair[1] + c * side) * t[1][b] +
                     vector_at<side>(pair[2] + b * side) * t[2][c];
      }
    }
  }
}

/// What the form divides by D. `ket` and `bra` are the planes of Z's and of the conjugated W.
/// `dots` gains a closed shell's Σ conj(W) Z.
template <Form F, class Real>
[[gnu::always_inline]] inline void numerators(Cube<Real>& out, Vector<Real, side>& dots,
                                              const Subtask& subtask, const Real* ket,
                                              const Real* bra, const Operands<Real>& operands,
                                              const Point& at) {
  using V = Vector<Real, side>;
  if constexpr (F == Form::antisymmetric) {
    gather(out, subtask, ket, at.cube, at.ijk);
    Cube<Real> z = out;
#pragma GCC unroll 3
    for (int n = 0; n < 3; ++n) add_singles<F>(z, subtask, operands, at, n);
    if (bra != ket) gather(out, subtask, bra, at.cube, at.ijk);
    for (int c = 0; c < side; ++c) {
      for (int b = 0; b < side; ++b) out.at[c][b] *= z.at[c][b];
    }
  } else {
    Cube<Real> w[6];
    Cube<Real> z[6];
#pragma GCC unroll 6
    for (int o = 0; o < 6; ++o) {
      gather(w[o], subtask, ket, at.cube, at.ijk, o);
      z[o] = w[o];
      add_singles<F>(z[o], subtask, operands, at, o);
    }
    for (int o = 0; bra != ket && o < 6; ++o) gather(w[o], subtask, bra, at.cube, at.ijk, o);
    for (int c = 0; c < side; ++c) {
      for (int b = 0; b < side; ++b) {
        V dot{};
#pragma GCC unroll 6
        for (int o = 0; o < 6; ++o) dot += w[o].at[c][b] * z[o].at[c][b];
        dots += dot;
        const V w_even = w[0].at[c][b] + w[1].at[c][b] + w[2].at[c][b];
        const V w_odd = w[3].at[c][b] + w[4].at[c][b] + w[5].at[c][b];
        const V z_even = z[0].at[c][b] + z[1].at[c][b] + z[2].at[c][b];
        const V z_odd = z[3].at[c][b] + z[4].at[c][b] + z[5].at[c][b];
        out.at[c][b] = 3 * dot + w_even * (z_even - 2 * z_odd) + w_odd * (z_odd - 2 * z_even);
      }
    }
  }
}

template <Form F, class Real>
[[gnu::always_inline]] inline double cube_energy(const Subtask& subtask, const Formula& formula,
                                                 const Operands<Real>& operands, Point at,
                                                 double& gross) {
  const OrbitalTable& table = operands.table;
  Real eps_ijk = 0;
  for (int n = 0; n < 3; ++n) {
    at.virtuals[n] = subtask.first_virtual[n] + at.cube[n] * side;
    at.orbitals[n] = subtask.first_occupied[n] + at.ijk[n];
    eps_ijk += operands.orbitals[table.eps_h(at.orbitals[n])];
  }
  const auto plane_of = [&](int channel) {
    return operands.products + (channel * table.planes + at.plane) * subtask.plane_size;
  };
  Cube<Real> terms;
  Vector<Real, side> dots{};
  numerators<F>(terms, dots, subtask, plane_of(formula.ket), plane_of(formula.bra), operands, at);

  const Real* eps_p = operands.orbitals + table.eps_p(0);
  Vector<Real, side> sum{};
  for (int c = 0; c < side; ++c) {
    for (int b = 0; b < side; ++b) {
      sum += terms.at[c][b] / (eps_ijk - eps_p[at.virtuals[2] + c] - eps_p[at.virtuals[1] + b] -
                               vector_at<side>(eps_p + at.virtuals[0]));
    }
  }
  const double weight = subtask.weight<F>(at.cube, at.ijk);
  if constexpr (has_gross<F, Real>) {
    const Real corner =
        eps_ijk - eps_p[at.virtuals[2]] - eps_p[at.virtuals[1]] - eps_p[at.virtuals[0]];
    gross += 3 * weight * std::abs((dots[0] + dots[1] + dots[2] + dots[3]) / corner);
  }
  return weight * (sum[0] + sum[1] + sum[2] + sum[3]);
}

template <Form F, class Real>
[[gnu::always_inline]] inline double energy_in_form(const Subtask& subtask, const Formula& formula,
                                                    const Operands<Real>& operands, double& gross) {
  const int terms = formula.has_singles ? operands.table.terms : 0;
  double energy = 0;
  for (int plane = 0; plane < operands.table.planes; ++plane) {
    for (std::uint32_t n = 0; n < subtask.occupied.count(); ++n) {
      const Triple ijk = subtask.orbitals_at<F>(n);
      for (std::uint32_t m = 0; m < subtask.cubes.count(); ++m) {
        energy += cube_energy<F>(subtask, formula, operands,
                                 {plane, subtask.cubes.at(m), ijk, {}, {}, terms}, gross);
      }
    }
  }
  return energy;
}

template <class Real>
[[gnu::always_inline]] inline void subtask_energy(Form form, const Subtask& subtask,
                                                  const Formula& formula,
                                                  const Operands<Real>& operands, Energy& sum) {
  sum.*formula.energy +=
      form == Form::closed_shell
          ? energy_in_form<Form::closed_shell>(subtask, formula, operands, sum.gross)
          : energy_in_form<Form::antisymmetric>(subtask, formula, operands, sum.gross);
}

}  // namespace tercet::cpu
// NOLINTEND(modernize-avoid-c-arrays)
