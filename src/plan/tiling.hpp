#pragma once

#include <algorithm>

#include "base/index.hpp"

namespace tercet {

/// A range of orbitals cut into tiles, of which the last may be short.
struct Tiling {
  Index length = 1;
  Index size = 1;

  [[nodiscard]] constexpr Index count() const { return ceil_div(length, size); }
  [[nodiscard]] constexpr Index begin(Index tile) const { return tile * size; }
  [[nodiscard]] constexpr Index extent(Index tile) const {
    return std::min(size, length - begin(tile));
  }
};

}  // namespace tercet
