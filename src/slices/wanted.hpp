#pragma once

#include <cstdint>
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
    if (is_everything()) return true;
    return is_of_tile_pair(slice.kind) ? gaps_[slice.number] == 0 : tiles_[slice.number];
  }
  /// For a slice that is not wanted: by how many tiles its first index can rise before one may be.
  [[nodiscard]] Index gap(Slice slice) const {
    return is_of_tile_pair(slice.kind) ? gaps_[slice.number] : 1;
  }

 private:
  std::vector<bool> tiles_;
  std::vector<std::uint8_t> gaps_;  ///< For each pair of tiles.
};

}  // namespace tercet
