#pragma once

#include <map>
#include <vector>

#include "tensor/contraction.hpp"

namespace tercet::tensor {

/// Two tables that give what a third does. Where a costly product has one constant operand, it is
/// C x = C x₀ + C (x − x₀) for any earlier x₀, the *anchor*. So once C x₀ is known, the rest can be
/// multiplied in low precision, with an error that is in proportion to x − x₀.
struct Increments {
  /// `constants` are the stored tensors that never change between runs.
  Increments(const Table& table, const std::vector<BlockTensor>& constants);

  Table at_anchor;  ///< All in FP64. It makes the operands as they are the anchors.
  Table from_anchor;
  std::map<BlockTensor, BlockTensor> anchors;  ///< By their operands.
  std::vector<BlockTensor> kept;               ///< All that passes from the one to the other.
};

}  // namespace tercet::tensor
