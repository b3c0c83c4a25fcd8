#pragma once

#include <vector>

#include "backend/orbitals.hpp"
#include "input/source.hpp"
#include "plan/layout.hpp"

namespace tercet {

/// One use of an input tensor in the slices of one kind.
struct Placement {
  Kind kind;
  /// The tensor's axis for each of the slice's indices: (a,i,j,κ) of L, (b,c,k,κ) of R, (b,c,j,k)
  /// of a pair and (b,state,G,–) of the vertex.
  std::array<int, 4> axis;
  /// The part of the tensor that is used.
  Box part;
  /// Added to κ, or to the vertex's state. For a pair, its first part.
  Index shift = 0;
  /// For the real and the imaginary part.
  std::array<double, 2> factor{1, 1};
};

/// The four-index tensors and the vertex that a problem's slices are made of.
std::vector<Tensor> tensors_to_load(const Problem& problem);

std::vector<Placement> placements(Tensor tensor, const Layout& layout, const Scales& scales);

}  // namespace tercet
