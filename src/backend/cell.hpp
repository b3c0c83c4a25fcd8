#pragma once

#include <array>
#include <span>

#include "plan/layout.hpp"
#include "plan/step.hpp"
#include "plan/task_order.hpp"
#include "plan/triples.hpp"

namespace tercet {

/// product = R · Lᵀ. Offsets are in bytes: into the pool for the
/// operands, into the products' region for the result, which is column-major and dense.
struct Gemm {
  Index rows;     ///< The lines of R.
  Index columns;  ///< The lines of L.
  Index depth;
  Index right;
  Index left;
  Index product;
};

/// Where one product holds its share of W. It has a patch of the second and third virtual for each
/// value of the first. Places count patches from the start of a plane, which keeps them to 32 bits.
struct Term {
  std::uint32_t origin;
  std::array<std::uint32_t, 3> per_cube;     ///< Along a, b and c.
  std::array<std::uint32_t, 3> per_orbital;  ///< Along i, j and k.
  std::uint32_t stride;                      ///< From one patch of a cube to the next.

  [[nodiscard]] constexpr std::uint32_t first_patch(const Triple& cube, const Triple& ijk) const {
    return origin + per_cube[0] * cube[0] + per_cube[1] * cube[1] + per_cube[2] * cube[2] +
           per_orbital[0] * ijk[0] + per_orbital[1] * ijk[1] + per_orbital[2] * ijk[2];
  }
};

/// A task with one triple of occupied tiles I ≥ J ≥ K: what one energy pass takes. It reads the
/// products X[abc,ijk] = Σ_κ L[a,i,j,κ] R[b,c,k,κ] for each order of the virtual and of the
/// occupied tiles. GPU kernels take it by value.
struct Cell {
  SortedTriples cubes;     ///< Of virtuals, a granule a side.
  SortedTriples occupied;  ///< Single orbitals.
  Triple first_virtual;    ///< Of each tile, counting padding.
  Triple first_occupied;
  /// The six terms of W for each order of the orbitals, by the order of the virtuals.
  std::array<std::array<Term, 6>, 6> terms;
  Index plane_size;           ///< Elements in one plane of all products.
  std::array<Index, 3> pair;  ///< As in PlacedTask.

  /// The patch of `cube` for the orbitals j and k in the pair slice that lacks virtual `absent`.
  template <int Granule>
  [[nodiscard]] constexpr Index pair_patch(const Triple& cube, int absent, int j, int k, int part,
                                           int no) const {
    const int b = absent == 0 ? 1 : 0;
    const int c = absent == 2 ? 1 : 2;
    const int area = cubes.extent[b] * cubes.extent[c] * Granule * Granule;
    return Index{(part * no + k) * no + j} * area +
           patch_offset(Granule, cubes.extent[b] * Granule, cube[b], cube[c]);
  }

  /// How often the sum over all a, b, c, i, j and k holds this term, times the formula's factors.
  [[nodiscard]] constexpr double weight(const Triple& cube, const Triple& ijk) const {
    return cubes.orders(cube) * occupied.orders(ijk) * (1.0 / 18);
  }
};

/// A cell and the GEMMs that fill its products.
class CellWork {
 public:
  CellWork(const Layout& layout, const PlacedTask& task, const Triple& occupied_tiles);

  [[nodiscard]] const Cell& cell() const { return cell_; }
  [[nodiscard]] std::span<const Gemm> gemms() const { return {gemms_.data(), count_}; }

 private:
  /// For the product with the virtual tiles in order `v` and the occupied in order `o`, which
  /// starts `origin` elements into its plane.
  void add_gemms(const Layout& layout, const PlacedTask& task, const Triple& occupied_tiles, int v,
                 int o, Index origin);
  [[nodiscard]] Term term(int granule, int v, int o, Index origin) const;

  Cell cell_{};
  /// One for each pair of orders, channel and plane.
  std::array<Gemm, std::size_t{6} * 6 * 2 * 2> gemms_;
  std::size_t count_ = 0;
};

/// The triples of occupied tiles: a task's cells.
class OccupiedTriples {
 public:
  explicit OccupiedTriples(const Layout& layout) : order_(layout.occupied.count()) {}

  [[nodiscard]] Index count() const { return order_.count(); }
  [[nodiscard]] Triple at(Index n) const {
    const Task tiles = order_.at(n);
    return {tiles.a, tiles.b, tiles.c};
  }

 private:
  TaskOrder order_;
};

}  // namespace tercet
