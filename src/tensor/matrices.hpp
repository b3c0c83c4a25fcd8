#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tensor/contraction.hpp"

namespace tercet::tensor {

/// A tile for each of some letters, ten bits apiece. Two that share no letter join by `|`.
using Tuple = std::uint64_t;

/// The product of two tensors, seen as products of matrices.
class Matrices {
 public:
  /// Blocks of the result that one dense product gives. Each side lies along a Z curve, so that any
  /// stretch of it has few tiles of each letter.
  struct Rectangle {
    std::vector<Tuple> rows;
    std::vector<Tuple> columns;
    std::vector<Tuple> inner;  ///< None if they are zero.
  };

  /// The result has the letters `result`. The operand with the letter `leading` is the left one.
  Matrices(const Expression& product, std::string result, char leading);

  Term left;
  Term right;
  /// The letters of the rows, the columns and the sum, from the fastest to the slowest.
  std::array<std::string, 3> sides;

  [[nodiscard]] std::size_t number_of(char letter) const { return letters_.find(letter); }
  [[nodiscard]] const Axis& axis(char letter) const { return *axes_[number_of(letter)]; }
  [[nodiscard]] int tile(Tuple tuple, char letter) const {
    return static_cast<int>((tuple >> (bits * number_of(letter))) % Axis::most_tiles);
  }
  [[nodiscard]] Tuple tuple(const Block& block, const std::string& letters) const;
  [[nodiscard]] Block block(Tuple tuple, const std::string& letters) const;

  /// Covers these blocks of the result and no other, with no product of a forbidden block.
  [[nodiscard]] std::vector<Rectangle> cover(std::span<const Block> blocks) const;

 private:
  static constexpr std::size_t bits = 10;
  static_assert(Axis::most_tiles == 1 << bits);

  void sort(std::vector<Tuple>& tuples) const;

  std::string result_;
  std::string letters_;
  std::vector<const Axis*> axes_;
};

/// The work of all ranks. A block that is made counts once.
double flop(const Contraction& contraction);
double flop(const Table& table);

}  // namespace tercet::tensor
