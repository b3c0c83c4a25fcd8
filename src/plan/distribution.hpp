#pragma once

#include <vector>

#include "plan/layout.hpp"

namespace tercet {

/// Who owns the slices of one family. Each is cut into equal blocks, and the blocks are dealt to
/// the ranks in rounds, the largest first. Every rank leaves a round the room of its first block.
class Distribution {
 public:
  /// How one slice is cut. It has no block if it is empty.
  struct Cut {
    Index blocks = 0;
    Index block_bytes = 0;
    Index first_block = 0;  ///< In the deal.
  };
  struct Owner {
    int rank = 0;
    Index offset = 0;  ///< Bytes into all that the rank owns of the family.
  };
  /// The first rounds of the deal. Bytes are doubles, as those of an impossible job can pass 2⁶³.
  struct Rounds {
    Index count = 0;
    double bytes = 0;
  };

  Distribution() = default;
  Distribution(const Layout& layout, Family family, int ranks);

  /// Those that are not empty.
  [[nodiscard]] Index slices() const { return slices_; }
  [[nodiscard]] bool has_whole_slices() const { return has_whole_slices_; }
  /// Room for any of them.
  [[nodiscard]] Index slot_bytes() const { return slot_bytes_; }
  /// Of one rank.
  [[nodiscard]] double owned_bytes() const { return owned_bytes_; }
  /// The fewest rounds that have at least so many bytes.
  [[nodiscard]] Rounds rounds_holding(double bytes) const;

  [[nodiscard]] Cut cut(const Layout& layout, Slice slice) const;
  [[nodiscard]] Owner owner(const Layout& layout, Slice slice, Index block) const;

 private:
  /// The slices of one shape of tile, or of one pair of shapes.
  struct Batch {
    Index slices = 0;
    Cut cut;                    ///< Of the first.
    Index first_round = 0;      ///< That begins with one of its blocks or a later one.
    double offset = 0;          ///< Of that round.
    double earlier_offset = 0;  ///< Of the round before, which it may end.
  };

  void deal();
  /// Its batch, and its place in it.
  [[nodiscard]] std::pair<const Batch*, Index> find(const Layout& layout, Slice slice) const;

  int ranks_ = 1;
  bool is_triangular_ = false;
  bool has_whole_slices_ = true;
  Index slices_ = 0;
  Index slot_bytes_ = 0;
  double owned_bytes_ = 0;
  std::vector<Batch> batches_;
  std::vector<int> dealt_;  ///< The batches that have blocks, in the order of the deal.
};

}  // namespace tercet
