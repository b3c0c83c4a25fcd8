#pragma once

#include <array>

#include "base/index.hpp"
#include "plan/task.hpp"

namespace tercet {

/// Numbers the tasks so that neighbours share slices and cost the same. There are three groups:
///  1. a > b > c among the full tiles, along a Z curve, which suits a cache of any size;
///  2. a > b > c with a the last tile, which may be short;
///  3. those with two equal tiles, which cost half or less.
class TaskOrder {
 public:
  explicit TaskOrder(Index tiles) : tiles_(tiles) {}

  [[nodiscard]] Index count() const { return group_bounds().back(); }
  /// Where each group begins, and where the last ends.
  [[nodiscard]] std::array<Index, 4> group_bounds() const;

  [[nodiscard]] Task at(Index number) const;
  [[nodiscard]] Index number_of(const Task& task) const;

 private:
  Index tiles_;
};

}  // namespace tercet
