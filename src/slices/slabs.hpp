#pragma once

#include "input/source.hpp"

namespace tercet {

/// A tensor's axes from the fastest to the slowest.
constexpr std::array<int, 4> axes_by_speed(bool row_major) {
  return row_major ? std::array{3, 2, 1, 0} : std::array{0, 1, 2, 3};
}

/// A tensor cut into boxes that are each contiguous in its order, and numbered in that order.
class Slabs {
 public:
  /// None has more than `most` elements.
  Slabs(const Axes& extents, bool row_major, Index most);

  [[nodiscard]] Index count() const;
  [[nodiscard]] Box at(Index number) const;

 private:
  Axes extents_;
  std::array<int, 4> axes_;
  Axes shape_{};
};

}  // namespace tercet
