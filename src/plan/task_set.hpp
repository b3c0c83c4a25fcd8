#pragma once

#include <array>
#include <limits>
#include <span>
#include <vector>

#include "plan/task.hpp"
#include "plan/task_order.hpp"

namespace tercet {

/// Any set of tasks, in the order of TaskOrder. Its memory grows with its gaps, not its size.
class TaskSet {
 public:
  static TaskSet all(Index tiles) { return all_but(tiles, {}); }
  static TaskSet all_but(Index tiles, std::span<const FinishedTask> finished);
  static TaskSet of(Index tiles, std::span<const Task> tasks);
  /// `count` tasks at even distances, or all if there are no more.
  static TaskSet even_sample(Index tiles, Index count);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Task at(Index position) const;
  /// The positions at which TaskOrder's groups begin, and the size.
  [[nodiscard]] std::array<Index, 4> group_bounds() const;

 private:
  struct Stretch {
    Index position;  ///< In this set.
    Index number;    ///< In the order.
    Index length;
  };

  explicit TaskSet(Index tiles) : order_(tiles) {}
  void append(Index begin, Index end);

  TaskOrder order_;
  std::vector<Stretch> stretches_;
  Index size_ = 0;
};

/// The tasks of one rank: an even, contiguous part of each group. So all ranks have the same work
/// at the same time, and none more than one task above another. `set` must outlive it.
class Share {
 public:
  static constexpr Index unlimited = std::numeric_limits<Index>::max();

  Share(const TaskSet& set, int rank, int ranks, Index limit = unlimited);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Task at(Index n) const;

 private:
  struct Part {
    Index begin = 0;
    Index length = 0;
  };

  const TaskSet* set_;
  std::array<Part, 3> parts_;
  Index size_ = 0;
};

}  // namespace tercet
