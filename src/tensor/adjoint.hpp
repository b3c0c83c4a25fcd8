#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "tensor/contraction.hpp"

namespace tercet::tensor {

/// Differentiates a table in reverse mode. The adjoint of a tensor x has its shape, and a change of
/// x changes the number that is differentiated by Re Σ conj(adjoint) δx, over all elements.
///
/// That holds for every δx that leaves each symmetric result symmetric whenever it is read.
class Adjoint {
 public:
  /// Whether a stored tensor is too large to have a stored adjoint. Like that of a made tensor, its
  /// adjoint is then made a tile at a time for whatever the tensor is made from.
  using IsLarge = std::function<bool(const BlockTensor&)>;
  /// Tensors that the table does not write, and their adjoints.
  using Inputs = std::map<BlockTensor, BlockTensor>;

  Adjoint(Table table, IsLarge is_large)
      : table_(std::move(table)), is_large_(std::move(is_large)) {}

  /// The rows that add the derivatives of a number to the adjoints of `inputs`, and no others. The
  /// number is the real part of a sum of products that have no free letter, taken after the table.
  /// Throws Error at a row that cannot be differentiated.
  Table reverse(std::span<const Expression> number, const Inputs& inputs);

  // For the reverse rows that have been asked for so far.
  /// What they read of the table's tensors. Those that it overwrites are among them as copies.
  [[nodiscard]] const std::vector<BlockTensor>& saved() const { return saved_; }
  /// The rows that lead to those. The reverse rows can then run any number of times.
  [[nodiscard]] Table forward() const;

 private:
  class Pass;

  /// The first row from `row` on that writes a tensor, or else the table's size.
  [[nodiscard]] std::size_t next_write(const BlockTensor& tensor, std::size_t row) const;
  /// A tensor that keeps the values that `row` finds in this one.
  BlockTensor as_read(const BlockTensor& tensor, std::size_t row);

  Table table_;
  IsLarge is_large_;
  std::map<std::size_t, BlockTensor> copies_;  ///< Of a row's result, before that row.
  std::vector<BlockTensor> saved_;
};

}  // namespace tercet::tensor
