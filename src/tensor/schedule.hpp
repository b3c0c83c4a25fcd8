#pragma once

#include <map>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "plan/slot_cache.hpp"
#include "slices/fetcher.hpp"
#include "tensor/arrangement.hpp"

namespace tercet::tensor {

/// Some elements of one block, wherever they lie.
struct View {
  Block block{};
  std::array<Index, 4> begin{};  ///< Within the block's tiles.
  std::array<Index, 4> extent{1, 1, 1, 1};
  std::byte* data = nullptr;  ///< Of the first.
  std::array<Index, 4> stride{};
  int planes = 1;
  Index plane_stride = 0;
  bool is_low = false;
};

/// What is done to values on their way.
struct Effect {
  Write write = Write::assign;
  double factor = 1;
  bool conjugates = false;
  int planes = 2;  ///< 1 takes the real part.
};

/// Adds the boxes that write one view into another, which has the same extents. Null is zero.
void add_boxes(std::vector<Reorder>& boxes, const View& to, const View* from, Effect effect);

/// What one rank does for a contraction. Blocks are gathered into the panels of dense matrices,
/// with their symmetry undone, then multiplied, and the product is scattered into the blocks that
/// the rank owns. So the GEMMs are as large as the panels, however small the tiles.
class Schedule {
 public:
  struct Operation {
    std::vector<Reorder> boxes;
    std::vector<Product> products;  ///< After the boxes.
  };
  /// Its moves fill slots that the step before does not use.
  struct Step {
    std::vector<Move> moves;
    std::vector<Operation> operations{{}};
  };

  /// `memory` is that of the working tensors, and that of the results.
  Schedule(const Arrangement& arrangement, std::array<Memory, 2> memory, int rank)
      : arrangement_(arrangement), memory_(memory), rank_(rank) {}

  [[nodiscard]] double* share(const BlockTensor& tensor) const;
  /// A block where it lies, if this rank owns it.
  [[nodiscard]] View whole(const BlockTensor& tensor, const Owners::Entry& entry) const;
  /// The stored blocks that this rank owns.
  [[nodiscard]] std::vector<View> own_blocks(const BlockTensor& tensor) const;
  /// Writes `value` into views of a tensor whose indices have these letters. Where views share a
  /// tile, they must have the same part of it, unless `value` is a stored tensor.
  std::vector<Step> steps(const Expression& value, const std::string& letters,
                          std::vector<View> views, Write write, bool is_low);

 private:
  class Multiplication;

  void evaluate(const Expression& value, const std::string& letters, std::vector<View> views,
                Effect effect, std::span<std::byte> panels);
  void gather(const BlockTensor& tensor, std::span<const View> views, Effect effect,
              std::span<std::byte> panels);
  std::byte* fetch(const BlockTensor& tensor, const Owners::Entry& entry);
  /// What follows may depend on what went before.
  void fence() { steps_.back().operations.emplace_back(); }
  Operation& operation() { return steps_.back().operations.back(); }

  const Arrangement& arrangement_;
  std::array<Memory, 2> memory_;
  int rank_;

  std::vector<Step> steps_;
  bool is_low_ = false;
  Index slot_bytes_ = 0;
  SlotCache cache_;
  std::map<BlockTensor, std::int32_t> first_number_;  ///< Of each operand's parcels in the cache.
  Index slots_left_ = 0;                              ///< For this step.
  bool has_product_ = false;                          ///< Likewise.
};

}  // namespace tercet::tensor
