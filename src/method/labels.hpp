#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/group.hpp"
#include "method/tensors.hpp"

namespace tercet {

/// The label of each orbital. Every tensor but the vertex conserves it: x[p,q] is zero unless
/// p = q, and x[p,q,r,s] unless p + q = r + s.
struct Labels {
  Group group;
  std::array<std::vector<Label>, 2> occupied;  ///< By set.
  std::array<std::vector<Label>, 2> virtuals;

  /// The group of one element.
  static Labels none(const Sizes& sizes) {
    Labels labels;
    for (int set = 0; set < sizes.sets(); ++set) {
      labels.occupied[set].resize(sizes.occupied(set));
      labels.virtuals[set].resize(sizes.virtuals(set));
    }
    return labels;
  }

  /// Of the occupied or virtual orbitals along an axis.
  [[nodiscard]] std::span<const Label> along(Tensor tensor, std::size_t axis) const {
    return (range_of(tensor, axis) == Range::occupied ? occupied : virtuals)[set_of(tensor, axis)];
  }
};

}  // namespace tercet
