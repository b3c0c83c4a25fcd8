#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "method/spaces.hpp"

namespace tercet::tensor {

/// What an index runs over: spaces of one label each, every one cut into even tiles.
struct Axis {
  static constexpr Index most_tiles = 1024;

  struct Tile {
    Label label;
    int set;
    Index first;  ///< Counting space by space.
    Index extent;
  };

  Axis(std::span<const Space> spaces, Index largest_tile);
  /// For an index without labels.
  Axis(Index length, Index largest_tile) : Axis({{Space{.size = length}}}, largest_tile) {}

  std::vector<Tile> tiles;
  Index length = 0;
  Index widest = 0;
};

/// A tile of each index. Those that a tensor lacks have 0.
using Block = std::array<int, 4>;

/// x[p₀,p₁,…] = sign · x[p_order[0], p_order[1],…].
struct Symmetry {
  std::array<int, 4> order{0, 1, 2, 3};
  int sign = 1;
};

/// A tensor's indices, the blocks that may differ from zero, and which of those are stored: the
/// first of each set that its symmetries relate. A block is column-major, a complex one as its real
/// plane and then its imaginary one.
class Shape {
 public:
  using Tiles = std::span<const Axis::Tile>;
  /// It must say the same of blocks that a symmetry relates. Empty: all are allowed.
  using Rule = std::function<bool(Tiles)>;

  Shape(std::vector<std::shared_ptr<const Axis>> indices, bool is_complex, Rule rule = {},
        std::span<const Symmetry> generators = {});

  std::vector<std::shared_ptr<const Axis>> axes;
  int planes;

  [[nodiscard]] bool allows(const Block& block) const;
  [[nodiscard]] std::array<Index, 4> extents(const Block& block) const;
  /// Of one plane.
  [[nodiscard]] Index elements(const Block& block) const;
  [[nodiscard]] Index doubles(const Block& block) const { return planes * elements(block); }
  [[nodiscard]] Index largest_block_bytes() const;

  /// The identity first.
  [[nodiscard]] std::span<const Symmetry> symmetries() const { return symmetries_; }
  /// The same blocks, with the symmetries that these generate.
  [[nodiscard]] std::shared_ptr<const Shape> with_only(std::span<const Symmetry> generators) const {
    return std::make_shared<Shape>(axes, planes == 2, rule_, generators);
  }
  /// The stored block that stands for this one, and the symmetry that leads there.
  [[nodiscard]] std::pair<Block, Symmetry> image(const Block& block) const;
  /// How many blocks a stored one stands for.
  [[nodiscard]] int weight(const Block& block) const;
  // Both in rising order.
  [[nodiscard]] std::vector<Block> allowed_blocks() const;
  [[nodiscard]] std::vector<Block> stored_blocks() const;

 private:
  Rule rule_;
  std::vector<Symmetry> symmetries_{{}};
};

/// Who owns the stored blocks of a shape. The ranks form a grid over its indices, along which the
/// tiles go round. However a contraction divides the indices, a rank's blocks then make a matrix.
class Owners {
 public:
  struct Entry {
    Block block;
    int rank;
    int weight;
    Index offset;  ///< Doubles into the rank's share, in which blocks of one weight lie together.
    int parcel;
  };
  /// Blocks that follow each other in a share, and move as one message.
  struct Parcel {
    Index offset;  ///< As the first one's.
    Index bytes;
  };

  Owners(const Shape& shape, int ranks);
  /// Makes the parcels, of which only those with one block are larger than this.
  void bundle(const Shape& shape, Index parcel_bytes);

  std::vector<Entry> entries;  ///< By block.
  std::vector<Parcel> parcels;
  Index share_bytes = 0;  ///< The largest.

  /// Null if the block is not stored.
  [[nodiscard]] const Entry* find(const Block& block) const;
};

}  // namespace tercet::tensor
