#pragma once

#include <vector>

#include "plan/layout.hpp"

namespace tercet {

/// Where a rank adds up the derivatives of its tasks' energy by their input. Each lies as that
/// input does, and every rank has room for all: by L, by the vertex, by the pair slices with B ≥ C,
/// and by the table of orbitals. Those by R are passed on to these after each task.
class SumPlaces {
 public:
  explicit SumPlaces(const Layout& layout);

  // All are in bytes. The table comes first.
  Index bytes = 0;
  [[nodiscard]] Index left(Index a) const { return left_[a]; }
  [[nodiscard]] Index vertex(Index b) const { return vertex_[b]; }
  [[nodiscard]] Index pair(Index b, Index c) const { return pair_[b * (b + 1) / 2 + c]; }

 private:
  std::vector<Index> left_;
  std::vector<Index> vertex_;
  std::vector<Index> pair_;
};

}  // namespace tercet
