#pragma once

#include <array>
#include <cstdint>

#include "base/index.hpp"
#include "method/form.hpp"

// What one energy pass takes. Everything is constexpr, and GPU kernels take it by value.
namespace tercet {

/// Where one product holds its share of W. It has a patch of the second and third virtual for each
/// value of the first. Places count patches from the start of a plane, which keeps them to 32 bits.
/// A term with no κ has all its strides 0, and points at a patch of zeros.
struct Term {
  std::uint32_t origin;
  std::array<std::uint32_t, 3> per_cube;     ///< Along a, b and c.
  std::array<std::uint32_t, 3> per_orbital;  ///< Along i, j and k.
  std::uint32_t stride;                      ///< From one patch of a cube to the next.

  /// `ijk` is as Subtask::steps gives it.
  [[nodiscard]] constexpr std::uint32_t first_patch(const Triple& cube, const Triple& ijk) const {
    return origin + per_cube[0] * cube[0] + per_cube[1] * cube[1] + per_cube[2] * cube[2] +
           per_orbital[0] * ijk[0] + per_orbital[1] * ijk[1] + per_orbital[2] * ijk[2];
  }
};

/// Which (j,k) of a pair slice a term of Z − W takes: origin + j + per_k · k, for orbitals counted
/// from the first of all. Where the labels forbid the term, its t1 is zero and any pair will do.
struct SinglesTerm {
  int origin;
  int per_j;  ///< 0 where the term is forbidden.
  int per_k;
};

/// A task with one triple of occupied tiles I ≥ J ≥ K whose labels conserve its own. It reads the
/// products X[abc,ijk] = Σ_κ L[a,i,j,κ] R[b,c,k,κ] in the orders of its form.
struct Subtask {
  SortedTriples cubes;  ///< Of virtuals, a granule a side.
  /// Of single orbitals. With `lift` added they fall strictly, where the form asks for that.
  SortedTriples occupied;
  Triple lift;
  Triple first_virtual;  ///< Of each tile, counting padding.
  Triple first_occupied;
  /// By the rows and columns of method/form.hpp.
  std::array<std::array<Term, 6>, 6> terms;
  std::array<std::array<SinglesTerm, 3>, 6> singles;
  Index plane_size;           ///< Elements in one plane of all products.
  std::array<Index, 3> pair;  ///< As in PlacedTask.
  Triple pair_count;          ///< The (j,k) in each.

  /// The `n`th i, j and k, each counted in its tile.
  template <Form F>
  [[nodiscard]] constexpr Triple orbitals_at(std::uint32_t n) const {
    const Triple ijk = occupied.at(n);
    if constexpr (F == Form::closed_shell) return ijk;
    return {ijk[0] + lift[0], ijk[1] + lift[1], ijk[2]};
  }

  [[nodiscard]] constexpr Triple among_all(const Triple& ijk) const {
    return {first_occupied[0] + ijk[0], first_occupied[1] + ijk[1], first_occupied[2] + ijk[2]};
  }

  /// How far the terms of row `n` go along i, j and k. The falling pairs of one tile lie in a
  /// triangle, so their first orbital counts all pairs before its own.
  template <Form F>
  [[nodiscard]] constexpr Triple steps(Triple ijk, int n) const {
    if constexpr (F == Form::antisymmetric) {
      const bool is_triangle =
          (n == 0 || occupied.first_two_same) && (n == 2 || occupied.last_two_same);
      int& first = ijk[n == 0 ? 1 : 0];
      if (is_triangle) first = first * (first - 1) / 2;
    }
    return ijk;
  }

  /// The patch of `cube` for the term of Z − W in row `n` that lacks virtual `p`.
  template <int Granule>
  [[nodiscard]] constexpr Index pair_patch(const Triple& cube, int n, int p, int j, int k,
                                           int part) const {
    const int b = p == 0 ? 1 : 0;
    const int c = p == 2 ? 1 : 2;
    const SinglesTerm& term = singles[n][p];
    const int jk = part * pair_count[p] + term.origin + term.per_j * j + term.per_k * k;
    const int patches = cubes.extent[b] * cubes.extent[c];
    return (Index{jk} * patches + (cube[c] * cubes.extent[b] + cube[b])) * Granule * Granule;
  }

  /// How often the sum over all a, b, c, i, j and k holds this term, times the formula's factors.
  template <Form F>
  [[nodiscard]] constexpr double weight(const Triple& cube, const Triple& ijk) const {
    if constexpr (F == Form::antisymmetric) return cubes.orders(cube) * (1.0 / 6);
    return cubes.orders(cube) * occupied.orders(ijk) * (1.0 / 18);
  }
};

/// Whether an energy pass that computes in `Real` finds `Energy::gross`. That only weighs a sample,
/// so the D of one corner serves for a cube.
template <Form F, class Real>
constexpr bool has_gross = F == Form::closed_shell && sizeof(Real) < sizeof(double);

}  // namespace tercet
