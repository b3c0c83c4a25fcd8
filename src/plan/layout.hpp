#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/index.hpp"
#include "method/slice_families.hpp"
#include "plan/machine.hpp"
#include "plan/task.hpp"

namespace tercet {

/// A range of orbitals cut into tiles, of which the last may be short and later ones are empty.
struct Tiling {
  Index length = 1;
  Index size = 1;

  [[nodiscard]] constexpr Index count() const { return ceil_div(length, size); }
  [[nodiscard]] constexpr Index begin(Index tile) const { return tile * size; }
  [[nodiscard]] constexpr Index extent(Index tile) const {
    return std::max<Index>(0, std::min(size, length - begin(tile)));
  }
};

/// Some virtuals of one space.
struct Tile {
  int space = 0;
  int shape = 0;
  Index extent = 0;
  Index width = 0;  ///< With padding.
  Index first = 0;  ///< The padded virtuals before it.
};

/// Neighbouring tiles of one space and extent, whose slices and tasks are all alike.
struct TileShape {
  Index first = 0;
  Index count = 0;
};

struct Slice {
  Family family = Family::left;
  std::int32_t number = 0;

  friend bool operator==(const Slice&, const Slice&) = default;
};

/// A method cut into tiles, and the sizes of its slices. The tiles of all virtual spaces are
/// numbered in one row. The occupied spaces are cut into as many tiles as the largest has, and the
/// nth tiles of all make a band, which the GEMMs take together.
class Layout {
 public:
  Layout(std::shared_ptr<const Method> method, Index tile, Index occupied_tile,
         const Packing& packing);

  /// What is left of a size that was asked for.
  static Index tile_size(const Spaces& spaces, Index asked);

  Packing packing;
  Index tile;
  Index occupied_tile;  ///< Of the largest space.
  std::vector<Tile> tiles;
  std::vector<TileShape> shapes;
  std::vector<Tiling> occupied;  ///< By space.
  int bands;

  [[nodiscard]] const Method& method() const { return *method_; }
  [[nodiscard]] Index tile_count() const { return std::ssize(tiles); }
  [[nodiscard]] Index task_count() const { return tercet::task_count(tile_count()); }
  [[nodiscard]] Index first_tile(int space) const { return first_tiles_[space]; }
  [[nodiscard]] Index width(Index number) const { return tiles[number].width; }
  [[nodiscard]] Index widest() const { return round_up(tile, packing.granule); }
  [[nodiscard]] Index area(Index b, Index c) const { return width(b) * width(c); }
  [[nodiscard]] Index padded_virtuals() const { return tiles.back().first + tiles.back().width; }
  /// The sum of two tiles' labels.
  [[nodiscard]] Label label(Index b, Index c) const {
    return method_->virtual_sum(tiles[b].space, tiles[c].space);
  }
  [[nodiscard]] Sector sector(const Task& task) const {
    return {tiles[task.a].space, tiles[task.b].space, tiles[task.c].space};
  }

  /// The padded range of κ in one plane.
  [[nodiscard]] Index depth(Label kappa) const { return depths_[kappa]; }
  /// Complex planes follow each other along κ: R is [Re, Im] and L is [Im, Re, −Im]. R times the
  /// first two planes of L is then the product's imaginary part, and times the last two its real.
  [[nodiscard]] int left_planes() const { return method_->is_complex ? 3 : 1; }
  /// The (j,k) of a pair slice. It has room for one at least, for absent terms to point at.
  [[nodiscard]] Index pair_count(Label sum) const {
    return std::max<Index>(1, method_->ordered_pairs(sum));
  }
  /// G of the real plane, then of the imaginary one.
  [[nodiscard]] Index vertex_depth() const {
    return method_->naux * (method_->complex_vertex ? 2 : 1);
  }

  /// `c` counts only for a family of tile pairs.
  [[nodiscard]] Slice slice(Family family, Index b, Index c = 0) const {
    return {family, static_cast<std::int32_t>(is_of_tile_pair(family) ? b * tile_count() + c : b)};
  }
  [[nodiscard]] std::array<Index, 2> tiles_of(Slice slice) const {
    if (!is_of_tile_pair(slice.family)) return {slice.number, 0};
    return {slice.number / tile_count(), slice.number % tile_count()};
  }
  /// 0 where the method keeps no such slice.
  [[nodiscard]] Index slice_bytes(Family family, Index b, Index c) const;
  [[nodiscard]] int element_bytes(Family family) const {
    return family == Family::vertex ? 8 : packing.element_bytes;
  }
  /// Room for ε, t1, the Fock block and a fragment's local orbitals.
  [[nodiscard]] Index table_bytes() const;

  /// The counted work of a task.
  [[nodiscard]] double flop(const Task& task) const;
  [[nodiscard]] double flop(std::span<const FinishedTask> tasks) const;
  /// About that of a task of three different tiles of the full size.
  [[nodiscard]] double usual_flop() const;
  /// About the work, which is not counted, of making one R from the vertex.
  [[nodiscard]] double flop_to_make() const;
  /// Room for the products of any task with any three bands, or for the making of any R.
  [[nodiscard]] double product_bytes() const;
  /// Room for the whole W of any task, if the method projects it.
  [[nodiscard]] double kept_bytes() const;

 private:
  void cut_virtuals();
  [[nodiscard]] double most_occupied_triples() const;

  std::shared_ptr<const Method> method_;
  std::vector<Index> first_tiles_;
  std::vector<Index> depths_;
  std::vector<Index> left_sizes_;   ///< For one a and one plane, by its space.
  std::vector<Index> right_sizes_;  ///< For one (b,c) and one plane, by the sum of their labels.
  double occupied_triples_;
};

}  // namespace tercet
