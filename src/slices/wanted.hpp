#pragma once

#include <vector>

#include "plan/layout.hpp"
#include "plan/task_set.hpp"

namespace tercet {

/// The slices that a load must fill.
class Wanted {
 public:
  /// All of them.
  Wanted() = default;
  /// At least those that `tasks` use.
  Wanted(const TaskSet& tasks, const Layout& layout);

  [[nodiscard]] bool is_everything() const { return tiles_.empty(); }
  [[nodiscard]] bool has(Slice slice) const {
    return is_everything() || (is_of_tile_pair(slice.kind) ? pairs_ : tiles_)[slice.number];
  }

 private:
  std::vector<bool> tiles_;
  std::vector<bool> pairs_;
};

}  // namespace tercet
