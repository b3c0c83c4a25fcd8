#pragma once

#include <cstdint>
#include <memory>

#include "input/source.hpp"

namespace tercet {

struct SyntheticInput {
  Index no = 0;
  Index nv = 0;
  Index naux = 0;  ///< Above 0, the input has a vertex in place of the three integrals.
  bool is_complex = false;
  std::uint64_t seed = 0;
  bool expand_vertex = false;  ///< Offer the vertex's integrals as stored ones, and no vertex.
};

/// Made-up tensors with the symmetries of real ones, the (cT) intermediates among them.
std::unique_ptr<Source> open_synthetic(const SyntheticInput& input);

}  // namespace tercet
