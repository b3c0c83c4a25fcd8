#pragma once

#include <array>
#include <cstdint>

#include "base/index.hpp"
#include "plan/problem.hpp"
#include "plan/task.hpp"
#include "plan/tiling.hpp"

namespace tercet {

/// The kinds of source slice. κ runs over the virtuals e, then the occupied l.
enum class Kind : std::int32_t {
  left,     ///< L[a,i,j,κ] = [t2[a,e,i,j] ; −conj⟨ji|la⟩] for a tile A
  right,    ///< R[b,c,k,κ] = [⟨bc|ek⟩ ; t2[b,c,l,k]] for an ordered pair of tiles (B,C)
  left_j,   ///< L with the J intermediate for the integral
  right_j,  ///< R likewise
  pair,     ///< ⟨bc|jk⟩ for (B,C) and, as a second layer where needed, t2[b,c,j,k]
  vertex,   ///< Γ[G,b,e], then Γ[G,b,k], for a tile B
};
constexpr std::array kinds{Kind::left,    Kind::right, Kind::left_j,
                           Kind::right_j, Kind::pair,  Kind::vertex};

constexpr bool is_of_tile_pair(Kind kind) {
  return kind == Kind::right || kind == Kind::right_j || kind == Kind::pair;
}

/// One T for each kind.
template <class T>
struct PerKind {
  std::array<T, kinds.size()> items{};

  T& operator[](Kind kind) { return items[static_cast<std::size_t>(kind)]; }
  const T& operator[](Kind kind) const { return items[static_cast<std::size_t>(kind)]; }
};

struct Slice {
  Kind kind = Kind::left;
  std::int32_t number = 0;

  friend bool operator==(const Slice&, const Slice&) = default;
};

/// How a back end wants its operands.
struct Packing {
  static constexpr int cpu_granule = 4;
  static constexpr int gpu_granule = 8;

  /// The energy pass takes cubes of this many virtuals a side. Tiles are padded to a multiple.
  int granule = cpu_granule;
  /// Each granule of L and each patch of R is contiguous over κ, as a register kernel reads it.
  /// Otherwise an operand is a plain column-major matrix with a column per κ.
  bool in_panels = false;
  int element_bytes = 8;
};

/// A virtual or occupied orbital by its tile and its place in it.
struct TiledIndex {
  Index tile = 0;
  Index local = 0;
};

/// Where the elements of a granule × granule patch of (b,c) start, in a tile pair whose first tile
/// is `width` wide. They are contiguous, b fastest, so that each order of (a,b,c) reads whole
/// lines.
template <class Int>
constexpr Int patch_offset(Int granule, Int width, Int b_granule, Int c_granule) {
  return (c_granule * width + b_granule * granule) * granule;
}

/// The place of every element within its slice. Offsets count elements; padding holds zeros.
/// Everything is constexpr or plain data, which lets GPU kernels use it too.
class Layout {
 public:
  Layout(const Problem& problem, Index tile, Index occupied_tile, const Packing& packing);

  Problem problem;
  Packing packing;
  Tiling virtuals;
  Tiling occupied;
  Index depth;  ///< The padded range of κ in one plane.
  /// Complex planes follow each other along κ: R is [Re, Im] and L is [Im, Re, −Im]. R times the
  /// first two planes of L is then the product's imaginary part, and times the last two its real.
  Index left_depth;
  Index right_depth;

  [[nodiscard]] constexpr Index width(Index tile) const {
    return (virtuals.extent(tile) + packing.granule - 1) & -Index{packing.granule};
  }
  [[nodiscard]] constexpr Index area(Index b_tile, Index c_tile) const {
    return width(b_tile) * width(c_tile);
  }
  /// Virtuals in arrays that leave every tile the full width.
  [[nodiscard]] Index padded_virtuals() const { return virtuals.count() * width(0); }

  [[nodiscard]] Index slice_count(Kind kind) const;
  [[nodiscard]] Index slice_bytes(Kind kind) const;
  [[nodiscard]] int element_bytes(Kind kind) const {
    return kind == Kind::vertex ? 8 : packing.element_bytes;
  }
  [[nodiscard]] Slice slice(Kind kind, Index tile) const {
    return {kind, static_cast<std::int32_t>(tile)};
  }
  [[nodiscard]] Slice slice(Kind kind, Index b_tile, Index c_tile) const {
    return slice(kind, b_tile * tile_count_ + c_tile);
  }

  // L is one matrix, with lines (a,i,j), for each pair of occupied tiles.
  [[nodiscard]] constexpr Index left_lines(Index a_tile, Index i_tile, Index j_tile) const {
    return width(a_tile) * occupied.extent(i_tile) * occupied.extent(j_tile);
  }
  [[nodiscard]] constexpr Index left_matrix(Index a_tile, Index i_tile, Index j_tile) const {
    return width(a_tile) * left_depth *
           (occupied.begin(i_tile) * occupied.length +
            occupied.extent(i_tile) * occupied.begin(j_tile));
  }
  [[nodiscard]] constexpr Index left(TiledIndex a, TiledIndex i, TiledIndex j, Index kappa) const {
    const Index line = (j.local * occupied.extent(i.tile) + i.local) * width(a.tile) + a.local;
    return left_matrix(a.tile, i.tile, j.tile) +
           in_left(line, kappa, left_lines(a.tile, i.tile, j.tile));
  }

  // R is one matrix, with lines (b,c,k), for each occupied tile.
  [[nodiscard]] constexpr Index right_lines(Index b_tile, Index c_tile, Index k_tile) const {
    return area(b_tile, c_tile) * occupied.extent(k_tile);
  }
  [[nodiscard]] constexpr Index right_matrix(Index b_tile, Index c_tile, Index k_tile) const {
    return area(b_tile, c_tile) * right_depth * occupied.begin(k_tile);
  }
  [[nodiscard]] constexpr Index right(TiledIndex b, TiledIndex c, TiledIndex k, Index kappa) const {
    const Index line = k.local * area(b.tile, c.tile) + in_patches(b, c);
    return right_matrix(b.tile, c.tile, k.tile) +
           in_right(line, kappa, right_lines(b.tile, c.tile, k.tile));
  }

  /// The place of (line, κ) in a matrix of `lines` lines.
  [[nodiscard]] constexpr Index in_left(Index line, Index kappa, Index lines) const {
    return in_matrix(line, kappa, lines, left_depth, packing.granule);
  }
  [[nodiscard]] constexpr Index in_right(Index line, Index kappa, Index lines) const {
    return in_matrix(line, kappa, lines, right_depth, Index{packing.granule} * packing.granule);
  }

  /// The Fock term needs the second layer, and so does making R from the vertex.
  [[nodiscard]] int pair_layers() const {
    return problem.has_fock || problem.from_vertex() ? 2 : 1;
  }
  /// `part` is layer · planes + plane.
  [[nodiscard]] constexpr Index pair(TiledIndex b, TiledIndex c, Index j, Index k,
                                     Index part) const {
    const Index no = occupied.length;
    return ((part * no + k) * no + j) * area(b.tile, c.tile) + in_patches(b, c);
  }

  /// G of the real plane, then of the imaginary one.
  [[nodiscard]] Index vertex_depth() const {
    return problem.naux * (problem.complex_vertex ? 2 : 1);
  }
  /// `state` counts the virtuals, then the occupied.
  [[nodiscard]] Index vertex(TiledIndex b, Index state, Index g) const {
    return (state * width(b.tile) + b.local) * vertex_depth() + g;
  }

  /// The counted work of a task.
  [[nodiscard]] double flop(const Task& task) const;
  /// The work, which is not counted, of making one R from the vertex.
  [[nodiscard]] double flop_to_make() const;

 private:
  [[nodiscard]] constexpr Index in_matrix(Index line, Index kappa, Index lines, Index kappas,
                                          Index panel) const {
    if (!packing.in_panels) return kappa * lines + line;
    return (line & -panel) * kappas + kappa * panel + (line & (panel - 1));
  }
  [[nodiscard]] constexpr Index in_patches(TiledIndex b, TiledIndex c) const {
    const Index granule = packing.granule;
    const Index b_in_patch = b.local & (granule - 1);
    const Index c_in_patch = c.local & (granule - 1);
    return (c.local - c_in_patch) * width(b.tile) + (b.local - b_in_patch + c_in_patch) * granule +
           b_in_patch;
  }

  Index tile_count_;
};

}  // namespace tercet
