#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tensor/contraction.hpp"

// The equations, as tables of contractions. They know no rank, device or file.
//
// Indices are in chemists' order: x[aibj] takes one electron from i to a, and another from j to b.
namespace tercet::theory {

using tensor::BlockTensor;
using tensor::Table;

/// What is known of a tensor beside its indices.
struct Traits {
  /// The orders of its letters that give the same element, or with a leading - its opposite.
  std::vector<std::string> symmetries{};
  /// Each electron keeps its spin, as in an integral. Otherwise only their sum does.
  bool keeps_spins = false;
  bool is_real = false;
  bool has_all_blocks = false;

  auto operator<=>(const Traits&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Where on its axis an orbital lies, counting the sets one after the other.
inline Index place_of(const Spaces& spaces, Index orbital) {
  const Member member = spaces.member(orbital);
  return spaces[member.space].first + member.local;
}

/// Makes tensors from their letters: a to f are virtual, i to n occupied, and Q is a vertex's.
/// Without a Q a tensor conserves the orbitals' labels. With one, which has no label, only spin.
class Indices {
 public:
  /// Tiles are made small enough to give the doubles `least_blocks`, and are `largest_tile` at
  /// most.
  Indices(const Sizes& sizes, const Labels& labels, Index auxiliary, bool is_complex,
          Index least_blocks, Index largest_tile = 32);

  Group group;
  Conservation law;
  Spaces occupied;
  Spaces virtuals;
  bool is_complex;
  /// So that (pq|rs) = (qp|rs). Orbitals whose label is not its own opposite are never real.
  bool has_real_orbitals;
  int spins;  ///< The electrons in an occupied orbital.

  [[nodiscard]] bool has_labels() const { return group.size() > 1; }
  [[nodiscard]] bool is_closed_shell() const { return spins == 2; }
  [[nodiscard]] BlockTensor tensor(std::string name, const std::string& letters,
                                   const Traits& traits = {}) const {
    return {std::move(name), shape(letters, traits)};
  }
  [[nodiscard]] BlockTensor made(std::string name, const std::string& letters,
                                 tensor::Expression value, const Traits& traits = {}) const {
    return {std::move(name), shape(letters, traits), letters, std::move(value)};
  }

  static constexpr Range range_of(char letter) {
    return letter == 'Q' || letter == 'R' ? Range::auxiliary
           : letter >= 'i'                ? Range::occupied
                                          : Range::virtuals;
  }
  [[nodiscard]] const Spaces& spaces(char letter) const {
    return range_of(letter) == Range::occupied ? occupied : virtuals;
  }
  /// The orbitals of a tile, by their numbers within its set.
  [[nodiscard]] std::span<const Index> orbitals(char letter, const tensor::Axis::Tile& tile) const {
    return std::span(orbitals_.at(range_of(letter))).subspan(tile.first, tile.extent);
  }
  [[nodiscard]] Index auxiliary() const { return axes_.at(Range::auxiliary)->length; }

 private:
  [[nodiscard]] std::shared_ptr<const tensor::Shape> shape(const std::string& letters,
                                                           const Traits& traits) const;

  std::map<Range, std::shared_ptr<const tensor::Axis>> axes_;
  std::map<Range, std::vector<Index>> orbitals_;  ///< By their places.
  /// Tensors of one shape share it, and so lie alike.
  mutable std::map<std::pair<std::string, Traits>, std::shared_ptr<const tensor::Shape>> shapes_;
};

}  // namespace tercet::theory
