#pragma once

#include <array>
#include <vector>

#include "plan/layout.hpp"
#include "plan/task.hpp"

namespace tercet {

// Every place here is a byte offset into the pool.

/// A task and the places of its slices.
struct PlacedTask {
  Task task;
  /// By channel, then by the form's order (p,q,r) of its tiles: L of p, and R of (q,r).
  std::array<std::array<Index, 6>, 2> left{};
  std::array<std::array<Index, 6>, 2> right{};
  /// The pair slices without the first, second and third tile: (b,c), (a,c) and (a,b).
  std::array<Index, 3> pair{};
  std::array<Index, 3> vertex{};  ///< Of its tiles, if the method has an adjoint.
};

/// A slice to bring from its owners into a slot.
struct Fetch {
  Slice slice;
  Index place = 0;
};

/// An R to make from the vertex.
struct Make {
  Index b_tile = 0;
  Index c_tile = 0;
  Index vertex_b = 0;
  Index vertex_c = 0;
  Index pair = 0;
  Index place = 0;
  Family family = Family::right;
};

/// A batch of tasks that share slices, and all that must happen before they can run.
struct Step {
  std::vector<Fetch> early;  ///< Into slots that the step before does not use: may overlap with it.
  std::vector<Fetch> late;   ///< Must wait until that step is over.
  std::vector<Make> makes;
  std::vector<PlacedTask> tasks;
};

}  // namespace tercet
