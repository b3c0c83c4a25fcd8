#pragma once

#include <array>
#include <span>

#include "plan/layout.hpp"
#include "plan/step.hpp"
#include "plan/task_order.hpp"
#include "plan/triples.hpp"

namespace tercet {

/// product = sign · R · Lᵀ, or that added to it. Offsets are in bytes: into the pool for the
/// operands, into the products' region for the result, which is column-major and dense.
struct Gemm {
  Index rows;     ///< The lines of R.
  Index columns;  ///< The lines of L.
  Index depth;
  Index right;
  Index left;
  Index product;
  int sign;
  bool adds;
};

/// A task with one triple of occupied tiles I ≥ J ≥ K: what one energy pass takes. It reads the
/// products X[abc,ijk] = Σ_κ L[a,i,j,κ] R[b,c,k,κ] for each order of the virtual and of the
/// occupied tiles. GPU kernels take it by value.
struct Cell {
  SortedTriples cubes;     ///< Of virtuals, a granule a side.
  SortedTriples occupied;  ///< Single orbitals.
  Triple first_virtual;    ///< Of each tile, counting padding.
  Triple first_occupied;
  /// By virtual and occupied order, in elements from the start of a plane.
  std::array<std::array<Index, 6>, 6> product;
  Index plane_size;
  std::array<Index, 3> pair;  ///< As in PlacedTask.

  /// A cube in one product: a patch of the second and third virtual for each value of the first.
  struct Patches {
    Index first;
    Index stride;
  };

  /// The part of X with the virtuals of `cube` in order `v` and the orbitals `ijk` in order `o`.
  template <int Granule>
  [[nodiscard]] constexpr Patches patches(const Triple& cube, int v, const Triple& ijk,
                                          int o) const {
    const auto [p, q, r] = arranged(cube, v);
    const auto [p_cubes, q_cubes, r_cubes] = arranged(cubes.extent, v);
    const auto [i, j, k] = arranged(ijk, o);
    const Triple tile = arranged(occupied.extent, o);
    const int area = q_cubes * r_cubes * Granule * Granule;
    const int rows = area * tile[2];
    const int column = ((j * tile[0] + i) * p_cubes + p) * Granule;
    const int row = k * area + patch_offset(Granule, q_cubes * Granule, q, r);
    return {product[v][o] + Index{column} * rows + row, rows};
  }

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
  void add_gemms(const Layout& layout, const PlacedTask& task, const Triple& occupied_tiles, int v,
                 int o);

  Cell cell_{};
  /// For each pair of orders and each channel, up to three.
  std::array<Gemm, std::size_t{6} * 6 * 2 * 3> gemms_;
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
